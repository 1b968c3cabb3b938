package io.flinklance.cli.internal.demo;

import io.flinklance.cli.internal.script.EmbeddedFlink;
import io.flinklance.source.LanceSource;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

/** The job that reads a few columns of the table and then follows it. */
final class TailJob implements AutoCloseable {
    static final String[] COLUMNS = {"id", Events.feature(1), Events.feature(2)};

    private final SeenEvents seen = new SeenEvents();
    private final CloseableIterator<Row> rows;
    private final CompletableFuture<Void> reading;

    TailJob(String table) throws Exception {
        LanceSource<Row> source = LanceSource.builder(table)
                .columns(COLUMNS)
                .pollInterval(Duration.ofMillis(200))
                .buildRows();
        rows = new StreamExecutionEnvironment(EmbeddedFlink.configuration())
                .setParallelism(1)
                .fromSource(source, WatermarkStrategy.noWatermarks(), "tail")
                .executeAndCollect();
        reading = CompletableFuture.runAsync(
                () -> rows.forEachRemaining(row -> seen.add(row.<Long>getFieldAs(0), 2, row.getField(2))),
                task -> new Thread(task, "demo-tail").start());
    }

    /** Throws the job's failure, if it has one. */
    SeenEvents seen() {
        reading.getNow(null);
        return seen;
    }

    @Override
    public void close() throws Exception {
        rows.close();
    }
}
