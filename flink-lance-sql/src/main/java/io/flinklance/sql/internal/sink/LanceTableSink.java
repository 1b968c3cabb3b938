package io.flinklance.sql.internal.sink;

import io.flinklance.sink.LanceSink;
import io.flinklance.sink.internal.LanceSinkOptions;
import io.flinklance.sink.internal.LanceSinkOptions.Mode;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.modes.FillMode;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.abilities.SupportsOverwrite;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Tells the planner what the sink accepts, and builds it. */
final class LanceTableSink implements DynamicTableSink, SupportsOverwrite {
    private final Map<String, String> options;
    private final SinkSettings settings;
    /**
     * This includes computed and metadata columns, since the planner counts them when it numbers an INSERT's columns.
     */
    private final List<String> declaredColumns;

    private final @Nullable Integer parallelism;
    private final @Nullable String uid;
    private final boolean declaresEveryColumn;

    /** @param declaresEveryColumn the declaration follows the table, as in the catalog */
    LanceTableSink(
            Map<String, String> options,
            SinkSettings settings,
            List<String> declaredColumns,
            @Nullable Integer parallelism,
            @Nullable String uid,
            boolean declaresEveryColumn) {
        this.options = new HashMap<>(options);
        this.settings = settings;
        this.declaredColumns = declaredColumns;
        this.parallelism = parallelism;
        this.uid = uid;
        this.declaresEveryColumn = declaresEveryColumn;
    }

    private boolean takesChanges() {
        return settings.mode() == Mode.UPSERT || (settings.mode() == Mode.FILL_COLUMNS && FillMode.isKeyed(settings));
    }

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
        if (!takesChanges()) {
            return ChangelogMode.insertOnly();
        }
        ChangelogMode.Builder accepted = ChangelogMode.newBuilder();
        requested.getContainedKinds().stream()
                .filter(kind -> kind != RowKind.UPDATE_BEFORE)
                .forEach(accepted::addContainedKind);
        return accepted.build();
    }

    @Override
    public void applyOverwrite(boolean overwrite) {
        if (overwrite) {
            options.put(LanceSinkOptions.WRITE_MODE.key(), LanceSinkOptions.WriteMode.OVERWRITE.toString());
        }
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        KeptColumns columns = keptColumns(context);
        LanceSink<RowData> sink;
        try {
            sink = LanceSink.forRowData(settings.table(), columns.type())
                    .options(options)
                    .options(columnsToFill(context))
                    .primaryKey(settings.primaryKey().toArray(String[]::new))
                    .build();
        } catch (IllegalArgumentException e) {
            throw new ValidationException(String.valueOf(e.getMessage()), e);
        }
        return new SinkWithUid(
                sink,
                columns,
                takesChanges() ? settings.primaryKey() : List.of(),
                uid == null ? asSummaryString() : uid,
                uid == null,
                parallelism);
    }

    /** A key that has become a column is declared from then on, and would clash with the null that pads it. */
    private KeptColumns keptColumns(Context context) {
        RowType type = settings.fixedType().orElseThrow();
        Set<String> listed = Set.copyOf(listedColumns(context));
        boolean narrows = declaresEveryColumn
                && settings.find(LanceSinkOptions.EXPAND_COLUMN)
                        .filter(listed::contains)
                        .isPresent();
        List<String> names = type.getFieldNames();
        return new KeptColumns(
                type,
                IntStream.range(0, names.size())
                        .filter(at -> !narrows || listed.contains(names.get(at)))
                        .toArray());
    }

    /** Returns the columns that the INSERT lists, or none if it has no list. */
    private List<String> listedColumns(Context context) {
        return Arrays.stream(context.getTargetColumns().orElse(new int[0][]))
                .map(path -> declaredColumns.get(path[0]))
                .distinct()
                .toList();
    }

    /** The planner pads the columns that an INSERT leaves out with nulls, which a fill would take for values. */
    private Map<String, String> columnsToFill(Context context) {
        List<String> listed = listedColumns(context);
        if (settings.mode() != Mode.FILL_COLUMNS || listed.isEmpty()) {
            return Map.of();
        }
        List<String> allowed = settings.find(LanceSinkOptions.FILL_ONLY).orElse(declaredColumns);
        List<String> columns = listed.stream().filter(allowed::contains).toList();
        return new Configuration().set(LanceSinkOptions.FILL_ONLY, columns).toMap();
    }

    @Override
    public DynamicTableSink copy() {
        return new LanceTableSink(options, settings, declaredColumns, parallelism, uid, declaresEveryColumn);
    }

    @Override
    public String asSummaryString() {
        return "Lance(" + settings.table() + ")";
    }
}
