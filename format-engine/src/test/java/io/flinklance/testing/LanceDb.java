package io.flinklance.testing;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The Lance releases that lance-core lacks, as LanceDB ships them for Node.js. {@code .ci/install-lancedb} installs
 * them; without them the test is skipped.
 */
public enum LanceDb {
    LANCE12,
    LANCE13;

    private static final String SCRIPT = "lancedb.js";

    /** The vector indices have one partition, so a search through IVF_FLAT is exact. */
    public enum IndexType {
        BTREE,
        BITMAP,
        LABEL_LIST,
        FULL_TEXT,
        FM,
        IVF_FLAT,
        IVF_PQ,
        IVF_HNSW_SQ
    }

    /** A table whose name ends in {@code .lance}. */
    public Table at(Path table) {
        return at(table.toString(), Map.of());
    }

    /** With storage options under Lance's names, such as {@code aws_endpoint}. */
    public Table at(String uri, Map<String, String> storage) {
        String home = Prerequisites.require(
                name() + "_HOME", "run eval \"$(.ci/install-lancedb)\" to test against Lance 12 and 13");
        return new Table(home, uri, storage, null);
    }

    /** Makes {@code NAME.lance} of each {@code NAME.arrow} in the directory, unless Lance refuses the data. */
    public void createTables(Path directory, String fileVersion) {
        at(directory).change("createTables", fileVersion);
    }

    /**
     * Every call opens the table afresh in a process of its own, and throws {@link IllegalStateException} with Lance's
     * message if that fails. Rows have every column, in the form of {@link ArrowValues}.
     */
    public static final class Table {
        private final String home;
        private final String uri;
        private final Map<String, String> settings;
        private final Runnable meanwhile;

        private interface Result<T> {
            T readFrom(Path output) throws IOException;
        }

        private Table(String home, String uri, Map<String, String> settings, Runnable meanwhile) {
            this.home = home;
            this.uri = uri;
            this.settings = settings;
            this.meanwhile = meanwhile;
        }

        public Table atVersion(long version) {
            return new Table(home, uri, with("version", Long.toString(version)), meanwhile);
        }

        /** A call opens the table, lets {@code change} alter it, and then works from the version that it opened. */
        public Table overtakenBy(Runnable change) {
            return new Table(home, uri, with("pause", "true"), change);
        }

        public List<List<Object>> rows() {
            return run(Table::batches, "scan");
        }

        /** The rows with only these columns, which may be such as {@code _rowid}. */
        public List<List<Object>> select(String... columns) {
            return run(
                    Table::batches,
                    Stream.concat(Stream.of("select"), Stream.of(columns)).toArray(String[]::new));
        }

        /** Sets a column to a SQL expression in the rows that match the filter. */
        public Table update(String filter, String column, String value) {
            return change("update", filter, column, value);
        }

        /** Creates the table with stable row ids from the first Arrow file, and upserts each of the others. */
        public Table upsertHistory(String key, List<Path> files) {
            return change(Stream.concat(
                            Stream.of("upsertHistory", key), files.stream().map(Path::toString))
                    .toArray(String[]::new));
        }

        /** The rows that match a SQL filter, found through any index that applies. */
        public List<List<Object>> query(String filter) {
            return run(Table::batches, "query", filter);
        }

        public List<List<Object>> queryWithoutIndices(String filter) {
            return run(Table::batches, "queryWithoutIndices", filter);
        }

        /** The nearest rows first, each ending with its distance. */
        public List<List<Object>> nearest(String column, float[] vector, int count) {
            return run(Table::batches, "nearest", column, Arrays.toString(vector), Integer.toString(count));
        }

        public List<List<Object>> nearestWithoutIndices(String column, float[] vector, int count) {
            return run(
                    Table::batches, "nearestWithoutIndices", column, Arrays.toString(vector), Integer.toString(count));
        }

        /** The hits of a full-text search, each ending with its score. */
        public List<List<Object>> matches(String column, String text) {
            return run(Table::batches, "matches", column, text);
        }

        /** Builds the index {@code COLUMN_idx}, or builds it anew. */
        public Table createIndex(String column, IndexType type) {
            return change("createIndex", column, type.name());
        }

        /** How many rows each index covers, by its name. */
        public Map<String, Long> indexedRows() {
            Map<String, Long> rows = new TreeMap<>();
            for (String line : run(output -> Files.readAllLines(output.resolve("lines")), "indexedRows")) {
                String[] countAndName = line.split(" ", 2);
                rows.put(countAndName[1], Long.parseLong(countAndName[0]));
            }
            return rows;
        }

        /** Compacts the table and brings its indices up to date. */
        public Table optimize() {
            return change("optimize");
        }

        /** Compacts, and removes every older version and every file that the newest does not name. */
        public Table cleanUp() {
            return change("cleanUp");
        }

        /** Appends a copy of the first batch. */
        public Table appendOwnRows() {
            return change("appendOwnRows");
        }

        /** Makes the column the primary key, and sends later upserts to a write-ahead log. */
        public Table startWriteAheadLog(String key) {
            return change("startWriteAheadLog", key);
        }

        public Table stopWriteAheadLog() {
            return change("stopWriteAheadLog");
        }

        /** Upserts the first batch of another table. */
        public Table upsertFrom(String key, Path other) {
            return change("upsertFrom", key, other.toString());
        }

        private Map<String, String> with(String setting, String value) {
            Map<String, String> more = new TreeMap<>(settings);
            more.put(setting, value);
            return more;
        }

        private Table change(String... command) {
            return run(output -> this, command);
        }

        private static List<List<Object>> batches(Path output) throws IOException {
            List<List<Object>> rows = new ArrayList<>();
            for (int n = 0; Files.exists(output.resolve(n + ".arrow")); n++) {
                rows.addAll(ArrowFiles.rows(output.resolve(n + ".arrow")));
            }
            return rows;
        }

        private <T> T run(Result<T> result, String... command) {
            try {
                Path output = Files.createTempDirectory("lancedb");
                try {
                    await(start(output, command), command[0]);
                    return result.readFrom(output);
                } finally {
                    try (Stream<Path> files = Files.list(output)) {
                        for (Path file : files.toList()) {
                            Files.delete(file);
                        }
                    }
                    Files.delete(output);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private Process start(Path output, String... command) throws IOException {
            Path script = output.resolve(SCRIPT);
            try (InputStream source = LanceDb.class.getResourceAsStream("/" + SCRIPT)) {
                Files.copy(source, script);
            }
            List<String> words = new ArrayList<>(List.of("node", script.toString(), home, output.toString(), uri));
            settings.forEach((setting, value) -> words.add(setting + "=" + value));
            words.addAll(List.of(command));
            ProcessBuilder node = new ProcessBuilder(words).redirectErrorStream(true);
            node.environment().put("AWS_EC2_METADATA_DISABLED", "true");
            return node.start();
        }

        private void await(Process node, String command) throws IOException {
            try (OutputStream goAhead = node.getOutputStream()) {
                if (meanwhile != null && node.getInputStream().read() == '\n') {
                    meanwhile.run();
                    goAhead.write('\n');
                }
            }
            String messages = new String(node.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            if (node.onExit().join().exitValue() != 0) {
                throw new IllegalStateException("LanceDB's " + command + " failed on " + uri + ": " + messages);
            }
        }
    }
}
