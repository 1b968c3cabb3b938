package io.flinklance.benchmarks.peers;

import io.flinklance.common.internal.CommonOptions;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.utils.DataTypeUtils;

/** A connector as SQL users run it. The contenders differ only in the statements that declare the table. */
final class SqlDriver implements StreamingDriver {
    private final Setup setup;
    private final FlinkJobs jobs;
    private final String name;
    private final Declaration declaration;

    /** The tables that {@link #load} has made. */
    private final Set<String> keyed = new HashSet<>();

    private interface Declaration {
        List<String> statements(String location, boolean hasKey);
    }

    private SqlDriver(Setup setup, String name, Declaration declaration) throws Exception {
        this.setup = setup;
        this.jobs = new FlinkJobs(setup);
        this.name = name;
        this.declaration = declaration;
    }

    static SqlDriver lance(Setup setup, Map<String, String> settings) throws Exception {
        return new SqlDriver(setup, "t", (location, hasKey) -> {
            Map<String, String> options = new TreeMap<>(settings);
            options.put("connector", "lance");
            options.put("path", location);
            setup.storage().forEach((option, value) -> options.put("storage." + option, value));
            setup.workload()
                    .vectorSizes()
                    .forEach((column, size) -> options.put(column + CommonOptions.VECTOR_SIZE_SUFFIX, size.toString()));
            return List.of(createTable("t", setup, hasKey, options));
        });
    }

    /** A table with a key has a bucket for each writer and merges on read, which is how Paimon writes fastest. */
    static SqlDriver paimon(Setup setup) throws Exception {
        return inCatalog(
                setup,
                Map.of("type", "paimon"),
                Map.of("scan.infer-parallelism", "false"),
                Map.of("bucket", Integer.toString(setup.parallelism())));
    }

    static Driver iceberg(Setup setup) throws Exception {
        return inCatalog(
                setup, Map.of("type", "iceberg", "catalog-type", "hadoop"), Map.of("format-version", "2"), Map.of());
    }

    /** It cannot be scanned. */
    static Driver discarding(Setup setup) throws Exception {
        return new SqlDriver(
                setup,
                "t",
                (location, hasKey) -> List.of(createTable("t", setup, hasKey, Map.of("connector", "blackhole"))));
    }

    private static SqlDriver inCatalog(
            Setup setup, Map<String, String> catalog, Map<String, String> options, Map<String, String> withKey)
            throws Exception {
        return new SqlDriver(setup, "peer.db.t", (location, hasKey) -> {
            Map<String, String> located = new TreeMap<>(catalog);
            located.put("warehouse", setup.bucket() == null ? "file://" + location : location);
            Map<String, String> all = new TreeMap<>(options);
            all.putAll(hasKey ? withKey : Map.of());
            return List.of(
                    "CREATE CATALOG peer" + with(located),
                    "CREATE DATABASE IF NOT EXISTS peer.db",
                    createTable("peer.db.t", setup, hasKey, all));
        });
    }

    private static String createTable(String name, Setup setup, boolean hasKey, Map<String, String> options) {
        return "CREATE TABLE IF NOT EXISTS " + name + " (" + setup.workload().columns()
                + (hasKey ? ", PRIMARY KEY (id) NOT ENFORCED)" : ")") + with(options);
    }

    private static String with(Map<String, String> options) {
        return options.entrySet().stream()
                .map(option ->
                        "'" + option.getKey() + "' = '" + option.getValue().replace("'", "''") + "'")
                .collect(Collectors.joining(", ", " WITH (", ")"));
    }

    @Override
    public double write(String table) throws Exception {
        return insert(table, setup.streams(), job -> jobs.generate(job, setup.rows()));
    }

    @Override
    public void load(String table, long rows) throws Exception {
        keyed.add(table);
        insert(table, false, job -> jobs.generate(job, rows));
    }

    @Override
    public double upsert(String table, Upserts upserts) throws Exception {
        return insert(table, true, job -> jobs.generate(job, upserts));
    }

    private double insert(
            String table, boolean streaming, Function<StreamExecutionEnvironment, DataStream<RowData>> rows)
            throws Exception {
        StreamExecutionEnvironment job = jobs.newJob(streaming);
        StreamTableEnvironment session = session(job, streaming, table);
        session.createStatementSet()
                .addInsert(name, session.fromDataStream(rows.apply(job)))
                .attachAsDataStream();
        return FlinkJobs.seconds(jobs.execute(job));
    }

    @Override
    public Scan scan(String table) throws Exception {
        StreamTableEnvironment session = session(jobs.newJob(false), false, table);
        String columns = String.join(", ", setup.workload().scannedType().getFieldNames());
        Table query = session.sqlQuery("SELECT " + columns + " FROM " + name);
        DataType type =
                DataTypeUtils.toInternalDataType(query.getResolvedSchema().toPhysicalRowDataType());
        DataStream<RowData> rows = session.toDataStream(query, type);
        return jobs.checksum(rows, (RowType) type.getLogicalType());
    }

    private StreamTableEnvironment session(StreamExecutionEnvironment job, boolean streaming, String table) {
        StreamTableEnvironment session = StreamTableEnvironment.create(
                job, streaming ? EnvironmentSettings.inStreamingMode() : EnvironmentSettings.inBatchMode());
        declaration.statements(table, keyed.contains(table)).forEach(session::executeSql);
        return session;
    }

    @Override
    public void close() {
        jobs.close();
    }
}
