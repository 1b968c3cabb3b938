package io.flinklance.benchmarks.tail;

import static java.util.Objects.requireNonNull;

import com.sun.management.GarbageCollectorMXBean;
import io.flinklance.benchmarks.support.Arguments;
import io.flinklance.benchmarks.support.ChildJvm;
import io.flinklance.benchmarks.support.EmbeddedFlink;
import io.flinklance.internal.table.TableContext;
import io.flinklance.source.LanceSource;
import io.flinklance.source.LanceSourceBuilder;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAccumulator;
import javax.management.NotificationEmitter;
import javax.management.NotificationListener;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/** The job's process. With a last version it catches up twice and reports; without, it reports each version as it arrives. */
public final class TailJob {
    static final List<String> COLUMNS = List.of("c0", "c1", "c2");
    static final String EMITTED = "emitted";
    static final String SECONDS = "seconds";
    static final String START_SECONDS = "start";
    static final String JOB_SECONDS = "job";
    static final String WARM_SECONDS = "warm";
    static final String HEAP = "heap";

    private static final AtomicLong FRAGMENTS_READ = new AtomicLong();
    private static final LongAccumulator FIRST_READ_AT = new LongAccumulator(Math::min, Long.MAX_VALUE);
    private static final LongAccumulator LAST_READ_AT = new LongAccumulator(Math::max, Long.MIN_VALUE);

    /**
     * The seconds from submitting the job.
     *
     * @param endSeen is up to 2 seconds after the job's end, since the client polls for that
     */
    private record CatchUp(double firstVersion, double lastRow, double endSeen) {}

    private TailJob() {}

    static ChildJvm start(Arguments arguments, Path table, long firstVersion, long lastVersion) {
        List<String> args =
                new ArrayList<>(List.of(table.toString(), Long.toString(firstVersion), Long.toString(lastVersion)));
        args.addAll(arguments.toCommandLine());
        return ChildJvm.start(TailJob.class, List.of("-Xmx" + arguments.text("heap-mb") + "m"), args);
    }

    /** The wall clock, which both processes share. */
    static double nowMillis() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()) / 1e3;
    }

    public static void main(String[] args) throws Exception {
        Arguments arguments = TailBenchmark.arguments(Arrays.copyOfRange(args, 3, args.length));
        long first = Long.parseLong(args[1]);
        long last = Long.parseLong(args[2]);
        int lastRow = arguments.integer("rows") - 1;
        boolean follows = last == 0;
        LanceSourceBuilder source = LanceSource.builder(args[0])
                .columns(COLUMNS.toArray(String[]::new))
                .startFromVersion(first)
                .pollInterval(Duration.ofMillis(arguments.number("poll-ms")));
        try (EmbeddedFlink flink = EmbeddedFlink.start(2)) {
            if (follows) {
                JobClient job = job(flink, source, lastRow, true).executeAsync();
                System.in.transferTo(OutputStream.nullOutputStream());
                job.cancel().get();
            } else {
                long fragments = fragmentsAdded(args[0], first, last);
                LongAccumulator heap = watchHeap();
                source.endAtVersion(last);
                CatchUp cold = catchUp(job(flink, source, lastRow, false), fragments);
                ChildJvm.report(START_SECONDS, cold.firstVersion());
                ChildJvm.report(SECONDS, cold.lastRow());
                ChildJvm.report(JOB_SECONDS, cold.endSeen());
                ChildJvm.report(
                        WARM_SECONDS,
                        catchUp(job(flink, source, lastRow, false), fragments).lastRow());
                ChildJvm.report(HEAP, (double) heap.get());
            }
        }
    }

    private static StreamExecutionEnvironment job(
            EmbeddedFlink flink, LanceSourceBuilder source, int lastRow, boolean follows) {
        StreamExecutionEnvironment env = flink.environment(Map.of(
                "parallelism.default", "2",
                "pipeline.object-reuse", "true",
                "restart-strategy.type", "none",
                "execution.checkpointing.interval", "1 s"));
        env.fromSource(source.buildRowData(), WatermarkStrategy.noWatermarks(), "tail")
                .filter(row -> row.getInt(0) == lastRow && fragmentEnded(follows))
                .sinkTo(new DiscardingSink<>());
        return env;
    }

    private static boolean fragmentEnded(boolean report) {
        FRAGMENTS_READ.incrementAndGet();
        long now = System.nanoTime();
        FIRST_READ_AT.accumulate(now);
        LAST_READ_AT.accumulate(now);
        if (report) {
            ChildJvm.report(EMITTED, nowMillis());
        }
        return true;
    }

    private static long fragmentsAdded(String path, long first, long last) {
        try (TableContext table = TableContext.open(path, Map.of())) {
            return (long) table.manifest(last).fragments().size()
                    - table.manifest(first - 1).fragments().size();
        }
    }

    private static CatchUp catchUp(StreamExecutionEnvironment env, long fragments) throws Exception {
        FRAGMENTS_READ.set(0);
        FIRST_READ_AT.reset();
        long began = System.nanoTime();
        env.executeAsync().getJobExecutionResult().get();
        long ended = System.nanoTime();
        if (FRAGMENTS_READ.get() != fragments) {
            throw new IllegalStateException("Read " + FRAGMENTS_READ + " of " + fragments + " fragments");
        }
        return new CatchUp(
                (FIRST_READ_AT.get() - began) / 1e9, (LAST_READ_AT.get() - began) / 1e9, (ended - began) / 1e9);
    }

    /** Keeps the most heap that was in use after a collection. */
    private static LongAccumulator watchHeap() {
        List<String> pools = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .map(MemoryPoolMXBean::getName)
                .toList();
        LongAccumulator most = new LongAccumulator(Math::max, 0);
        for (GarbageCollectorMXBean collector : ManagementFactory.getPlatformMXBeans(GarbageCollectorMXBean.class)) {
            NotificationListener listener = (notification, unused) -> {
                Map<String, MemoryUsage> usage = collector.getLastGcInfo().getMemoryUsageAfterGc();
                most.accumulate(pools.stream()
                        .mapToLong(pool -> requireNonNull(usage.get(pool)).getUsed())
                        .sum());
            };
            ((NotificationEmitter) collector).addNotificationListener(listener, null, null);
        }
        return most;
    }
}
