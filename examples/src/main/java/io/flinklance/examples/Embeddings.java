package io.flinklance.examples;

import io.flinklance.sink.LanceSink;
import io.flinklance.source.LanceSource;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;

/**
 * Three jobs at once on one grouped table, until you stop them: one ingests documents, one fills in their embeddings,
 * and one tails other columns without ever loading the embeddings' metadata.
 */
public final class Embeddings {
    private static final int DIMENSIONS = 16;
    private static final Duration POLL_INTERVAL = Duration.ofMillis(200);

    private static final RowType DOCUMENT = (RowType) DataTypes.ROW(
                    DataTypes.FIELD("id", DataTypes.BIGINT()),
                    DataTypes.FIELD("kind", DataTypes.STRING()),
                    DataTypes.FIELD("body", DataTypes.STRING()))
            .getLogicalType();

    /** The first two columns say which row is meant, and are not stored. */
    private static final RowType EMBEDDING = (RowType) DataTypes.ROW(
                    DataTypes.FIELD("_rowaddr", DataTypes.BIGINT()),
                    DataTypes.FIELD("_version", DataTypes.BIGINT()),
                    DataTypes.FIELD("embedding", DataTypes.ARRAY(DataTypes.FLOAT())))
            .getLogicalType();

    private Embeddings() {}

    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.enableCheckpointing(1000);
        ingest(env, args[0], Long.MAX_VALUE);
        env.executeAsync("ingest");
        fill(env, args[0]);
        env.executeAsync("fill");
        tail(env, args[0]).print().setParallelism(1);
        env.execute("tail");
    }

    /** The sink also compacts the table, so rows move while their embeddings are on the way. */
    public static void ingest(StreamExecutionEnvironment env, String path, long rows) {
        DataGeneratorSource<RowData> documents = new DataGeneratorSource<>(
                Embeddings::document, rows, RateLimiterStrategy.perCheckpoint(100), InternalTypeInfo.of(DOCUMENT));
        env.fromSource(documents, WatermarkStrategy.noWatermarks(), "documents")
                .sinkTo(LanceSink.forRowData(path, DOCUMENT)
                        .columnGroups("keys:id,kind;text:body")
                        .build());
    }

    /** This job reads only the body, so its own commits give it nothing to read. */
    public static void fill(StreamExecutionEnvironment env, String path) {
        LanceSource<Row> bodies = LanceSource.builder(path)
                .rowType(documentColumns("body"))
                .metadata("_rowaddr", "_version")
                .pollInterval(POLL_INTERVAL)
                .waitForTable()
                .buildRows();
        env.fromSource(bodies, WatermarkStrategy.noWatermarks(), "bodies")
                .map(Embeddings::embedding, InternalTypeInfo.of(EMBEDDING))
                .sinkTo(LanceSink.forRowData(path, EMBEDDING)
                        .fillColumns()
                        .vectorSize("embedding", DIMENSIONS)
                        .option("sink.fill.max-delay", "5 s")
                        .build());
    }

    public static DataStream<Row> tail(StreamExecutionEnvironment env, String path) {
        LanceSource<Row> keys = LanceSource.builder(path)
                .rowType(documentColumns("id", "kind"))
                .pollInterval(POLL_INTERVAL)
                .waitForTable()
                .buildRows();
        return env.fromSource(keys, WatermarkStrategy.noWatermarks(), "keys");
    }

    /** Stands in for a model. */
    public static float[] embed(String text) {
        SplittableRandom random = new SplittableRandom(text.hashCode());
        float[] vector = new float[DIMENSIONS];
        for (int i = 0; i < vector.length; i++) {
            vector[i] = random.nextFloat();
        }
        return vector;
    }

    /** The readers state their types, since they may start before the table exists. */
    private static RowType documentColumns(String... names) {
        return new RowType(Arrays.stream(names)
                .map(name -> DOCUMENT.getFields().get(DOCUMENT.getFieldIndex(name)))
                .toList());
    }

    private static RowData document(long id) {
        return GenericRowData.of(id, StringData.fromString("article"), StringData.fromString("document " + id));
    }

    private static RowData embedding(Row row) {
        float[] vector = embed(row.getFieldAs("body"));
        return GenericRowData.of(row.getField("_rowaddr"), row.getField("_version"), new GenericArrayData(vector));
    }
}
