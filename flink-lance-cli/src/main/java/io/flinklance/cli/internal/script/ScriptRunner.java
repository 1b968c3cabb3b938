package io.flinklance.cli.internal.script;

import io.flinklance.cli.internal.output.Destination;
import io.flinklance.cli.internal.output.RowOutput;
import io.flinklance.cli.internal.output.StandardOutput;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.ResultKind;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.api.internal.TableResultInternal;
import org.apache.flink.table.operations.ExplainOperation;
import org.apache.flink.table.operations.ModifyOperation;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.QueryOperation;
import org.apache.flink.table.operations.StatementSetOperation;
import org.apache.flink.table.operations.command.QuitOperation;
import org.apache.flink.table.operations.command.ResetOperation;
import org.apache.flink.table.operations.command.SetOperation;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

/** Runs the statements of a script in order, each to its end, and stops at the first that fails. */
public final class ScriptRunner {
    /** Only the text of its plan tells whether a query retracts rows. FlinkWordingTest pins that text. */
    private static final Pattern CHANGELOG_MODE = Pattern.compile("changelogMode=\\[([^\\]]*)\\]");

    private static final String CHECKPOINT_INTERVAL = "execution.checkpointing.interval";

    private final Map<String, String> initial;
    private final Map<String, String> settings;
    private final SqlSession session;
    private final Path checkpoints;
    private final Destination output;
    private TableEnvironmentInternal environment;

    private ScriptRunner(Map<String, String> initial, SqlSession session, Path checkpoints, Destination output) {
        this.initial = initial;
        this.settings = new HashMap<>(initial);
        this.session = session;
        this.checkpoints = checkpoints;
        this.output = output;
        this.environment = session.environment(configuration(false));
    }

    public static void run(byte[] script, Map<String, String> settings, Destination output) throws IOException {
        List<Statement> statements = ScriptSplitter.split(ScriptText.decode(script));
        try (TemporaryFolder checkpoints = new TemporaryFolder("flink-lance-checkpoints");
                SqlSession session = new SqlSession(Configuration.fromMap(settings))) {
            new ScriptRunner(settings, session, checkpoints.path(), output).run(statements);
        }
    }

    private void run(List<Statement> statements) {
        for (Statement statement : statements) {
            try {
                Operation operation =
                        environment.getParser().parse(statement.positioned()).get(0);
                if (operation instanceof QuitOperation) {
                    return;
                }
                execute(statement, operation);
            } catch (Exception | AssertionError | StackOverflowError e) {
                if (StandardOutput.readerLeft(e) && !statement.equals(statements.get(statements.size() - 1))) {
                    throw new ScriptException(
                            statement.line(), "standard output was closed, so the later statements were not run.");
                }
                throw new ScriptException(statement.line(), e);
            }
        }
    }

    private void execute(Statement statement, Operation operation) throws Exception {
        if (operation instanceof SetOperation set) {
            set.getKey()
                    .ifPresentOrElse(
                            key -> settings.put(
                                    key.strip(), set.getValue().orElseThrow().strip()),
                            this::showSettings);
            configure(false);
        } else if (operation instanceof ResetOperation reset) {
            reset.getKey().ifPresentOrElse(settings::remove, settings::clear);
            initial.forEach(settings::putIfAbsent);
            configure(false);
        } else if (operation instanceof ModifyOperation || operation instanceof StatementSetOperation) {
            configure(true);
            environment.executeSql(statement.positioned()).await();
            configure(false);
        } else {
            boolean changelog = operation instanceof QueryOperation && changesRows(operation);
            TableResultInternal result = environment.executeInternal(operation);
            if (operation instanceof ExplainOperation || (isShowCreate(operation) && output.isForPeople())) {
                output.text(String.valueOf(result.collect().next().getField(0)));
            } else if (result.getJobClient().isPresent() && !(operation instanceof QueryOperation)) {
                result.await();
            } else if (result.getResultKind() == ResultKind.SUCCESS_WITH_CONTENT) {
                print(result, operation instanceof QueryOperation, changelog);
            }
        }
    }

    /**
     * A table's cell would cut a definition short. Flink's SHOW CREATE classes have no common type and differ from release
     * to release, so they are known by their names, which FlinkWordingTest pins.
     */
    private static boolean isShowCreate(Operation operation) {
        return operation.getClass().getSimpleName().startsWith("ShowCreate");
    }

    private void showSettings() {
        new TreeMap<>(ConfigurationUtils.hideSensitiveValues(settings))
                .forEach((key, value) -> output.text("'" + key + "' = '" + value + "'"));
    }

    private boolean changesRows(Operation query) {
        if (!SqlSession.isStreaming(Configuration.fromMap(settings))) {
            return false;
        }
        Matcher topOperator =
                CHANGELOG_MODE.matcher(environment.explainInternal(List.of(query), ExplainDetail.CHANGELOG_MODE));
        return !topOperator.find() || !topOperator.group(1).equals("I");
    }

    private void print(TableResultInternal result, boolean isQuery, boolean changelog) throws Exception {
        try (CloseableIterator<Row> rows = result.collect()) {
            // A query that fails before its first row prints nothing, not even a header.
            boolean more = rows.hasNext();
            DataType type = result.getResolvedSchema().toSourceRowDataType();
            try (RowOutput out =
                    isQuery ? output.startRows(changelog ? RowOutput.withOp(type) : type) : output.startListing(type)) {
                for (; more; more = rows.hasNext()) {
                    Row row = rows.next();
                    out.write(changelog ? Row.join(Row.of(row.getKind().shortString()), row) : row);
                }
                out.finish();
            }
        }
    }

    private void configure(boolean writing) {
        environment = session.environment(configuration(writing));
    }

    private Configuration configuration(boolean writing) {
        Configuration configuration = EmbeddedFlink.configuration();
        // Flink's default of endless restarts would turn a lasting failure into a silent hang.
        if (settings.keySet().stream().noneMatch(key -> key.startsWith("restart-strategy"))) {
            configuration.setString("restart-strategy.type", "none");
        }
        if (!settings.containsKey("state.checkpoints.dir")) {
            configuration.setString("execution.checkpointing.dir", "file:" + checkpoints);
        }
        // A streaming sink commits at checkpoints, and Flink takes none unless asked.
        if (writing
                && SqlSession.isStreaming(Configuration.fromMap(settings))
                && !settings.containsKey(CHECKPOINT_INTERVAL)) {
            configuration.setString(CHECKPOINT_INTERVAL, "5 s");
            configuration.setString("execution.checkpointing.min-pause", "5 s");
        }
        settings.forEach(configuration::setString);
        return configuration;
    }
}
