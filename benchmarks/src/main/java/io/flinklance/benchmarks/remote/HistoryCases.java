package io.flinklance.benchmarks.remote;

import io.flinklance.benchmarks.proxy.Bucket;
import io.flinklance.benchmarks.proxy.Meter;
import io.flinklance.benchmarks.remote.Fixtures.Digest;
import io.flinklance.benchmarks.support.EmbeddedFlink;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.maintenance.ExpiryResult;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.source.LanceSource;
import io.flinklance.source.LanceSourceBuilder;
import io.flinklance.table.LanceTable;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.data.RowData;

/** Reads and then expires a table to which each of many versions has appended a small fragment. */
final class HistoryCases {
    static final int VERSIONS = 2000;

    private static final int ROWS = 100;
    private static final int WARM_UP_VERSIONS = 100;
    private static final Digest ALL = Digest.of(LongStream.range(0, (long) VERSIONS * ROWS), Fixtures::firstValue);

    /** The job's tasks run in this JVM. */
    private static final AtomicReference<Digest> READ = new AtomicReference<>(Digest.EMPTY);

    private static final AtomicLong LAST_ROW_NANOS = new AtomicLong();

    private final Meter meter;
    private final Fixtures fixtures;
    private final String uri;

    /** Version 1 is empty. A grouped table's folds are among the versions that follow. */
    HistoryCases(Meter meter, Fixtures fixtures) {
        this.meter = meter;
        this.fixtures = fixtures;
        this.uri = fixtures.upload(table -> {
            fixtures.create(table, 0, ROWS);
            for (long i = 0; i < VERSIONS; i++) {
                Fragment fragment = Fixtures.writeFragment(table, i * ROWS, ROWS);
                new Committer(table).commit(draft -> draft.addFragment(fragment));
            }
        });
    }

    void catchUp() throws Exception {
        measureJob(source(meter.delayed()).startFromVersion(2).endAtVersion(latestVersion()));
    }

    void scanInJob() throws Exception {
        measureJob(source(meter.delayed()).bounded());
    }

    void scan() throws Exception {
        meter.time(() -> {
            try (LanceTable table = LanceTable.open(uri, meter.delayed().options())) {
                Fixtures.check("the rows", Digest.of(table.latest().scan()), ALL);
            }
        });
    }

    /** It must come last. */
    void expire() throws Exception {
        long versions = latestVersion();
        try (LanceTable table = LanceTable.open(uri, meter.delayed().options())) {
            meter.time(() -> {
                ExpiryResult result = table.maintenance().expire(Retention.of(1, null), false, Progress.NONE);
                Fixtures.check("the expired versions", (long) result.versions().size(), versions - 1);
            });
        }
        try (LanceTable table = fixtures.openDirectly(uri)) {
            Fixtures.check("the kept versions", table.snapshots().list().size(), 1);
        }
        fixtures.checkRows(uri, ALL);
    }

    private long latestVersion() {
        try (LanceTable table = fixtures.openDirectly(uri)) {
            return table.snapshots().latest().version();
        }
    }

    private LanceSourceBuilder source(Bucket bucket) {
        return LanceSource.builder(uri).storageOptions(bucket.options());
    }

    /** The job is its cluster's second, so that loading Flink's classes does not count. */
    private void measureJob(LanceSourceBuilder source) throws Exception {
        try (EmbeddedFlink flink = EmbeddedFlink.start(meter.arguments().integer("parallelism"))) {
            run(flink, source(meter.direct()).startFromVersion(2).endAtVersion(1 + WARM_UP_VERSIONS));
            meter.measure(() -> run(flink, source));
            Fixtures.check("the rows", Objects.requireNonNull(READ.get()), ALL);
        }
    }

    /** Returns the seconds from building the source to the job's last row. */
    private double run(EmbeddedFlink flink, LanceSourceBuilder source) throws Exception {
        READ.set(Digest.EMPTY);
        long start = System.nanoTime();
        StreamExecutionEnvironment job = flink.environment(Map.of(
                "parallelism.default",
                meter.arguments().text("parallelism"),
                "pipeline.object-reuse",
                "true",
                "restart-strategy.type",
                "none",
                "execution.checkpointing.interval",
                meter.arguments().text("checkpoint")));
        job.fromSource(source.buildRowData(), WatermarkStrategy.noWatermarks(), "history")
                .filter(HistoryCases::note)
                .sinkTo(new DiscardingSink<>());
        job.execute();
        return (double) (LAST_ROW_NANOS.get() - start) / 1e9;
    }

    private static boolean note(RowData row) {
        READ.updateAndGet(digest -> digest.with(row.getLong(0), row.getLong(1)));
        LAST_ROW_NANOS.set(System.nanoTime());
        return false;
    }
}
