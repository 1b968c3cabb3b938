package io.flinklance.benchmarks.peers;

import io.flinklance.benchmarks.support.EmbeddedFlink;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Collector;
import org.apache.flink.util.function.SerializableSupplier;
import org.jspecify.annotations.Nullable;

/** What all contenders inside Flink share: the cluster, the job settings, the generator and the checksum. */
final class FlinkJobs implements AutoCloseable {
    private static final String CHECKSUM = "checksum";
    private static final int ROWS_PER_BLOCK = 1000;

    private final Setup setup;
    private final EmbeddedFlink flink;

    FlinkJobs(Setup setup) throws Exception {
        this.setup = setup;
        this.flink = EmbeddedFlink.start(setup.parallelism());
    }

    /** A streaming job pauses for the interval between checkpoints, so that slow commits leave time for rows. */
    StreamExecutionEnvironment newJob(boolean streaming) {
        String parallelism = Integer.toString(setup.parallelism());
        Map<String, String> settings = new HashMap<>(Map.of(
                "execution.runtime-mode",
                streaming ? "streaming" : "batch",
                "parallelism.default",
                parallelism,
                "table.exec.resource.default-parallelism",
                parallelism,
                "execution.batch.adaptive.auto-parallelism.enabled",
                "false",
                "table.exec.iceberg.infer-source-parallelism",
                "false",
                "table.exec.sink.upsert-materialize",
                "NONE",
                "restart-strategy.type",
                "none",
                "pipeline.object-reuse",
                Boolean.toString(setup.objectReuse())));
        if (streaming) {
            String interval = Objects.requireNonNull(setup.checkpoint());
            settings.put("execution.checkpointing.interval", interval);
            settings.put("execution.checkpointing.min-pause", interval);
        }
        return flink.environment(settings);
    }

    DataStream<RowData> generate(StreamExecutionEnvironment job, long rows) {
        return generate(job, rows, setup.workload()::generator);
    }

    DataStream<RowData> generate(StreamExecutionEnvironment job, Upserts upserts) {
        return generate(job, upserts.count(), upserts::generator);
    }

    private DataStream<RowData> generate(
            StreamExecutionEnvironment job, long rows, SerializableSupplier<LongFunction<RowData>> generators) {
        long lastBlock = (rows - 1) / ROWS_PER_BLOCK;
        DataStream<Long> blocks = job.getCheckpointConfig().isCheckpointingEnabled()
                ? job.fromSource(new SequenceEndingTogether(lastBlock), WatermarkStrategy.noWatermarks(), "blocks")
                : job.fromSequence(0, lastBlock);
        return blocks.flatMap(
                new Generate(generators, rows),
                InternalTypeInfo.of(setup.workload().type()));
    }

    JobExecutionResult execute(StreamExecutionEnvironment job) throws Exception {
        setup.cpu().start();
        return job.execute();
    }

    /** Runs the job that produces the rows. */
    Driver.Scan checksum(DataStream<RowData> rows, RowType type) throws Exception {
        rows.flatMap(new Consume(type)).sinkTo(new DiscardingSink<>());
        JobExecutionResult result = execute(rows.getExecutionEnvironment());
        return new Driver.Scan(seconds(result), result.<Long>getAccumulatorResult(CHECKSUM));
    }

    /** The seconds of a scan that has no rows, which every contender inside Flink pays. */
    double scanNothing() throws Exception {
        RowType type = setup.workload().scannedType();
        DataStream<RowData> none = newJob(false)
                .fromSequence(1, setup.parallelism())
                .flatMap(new Generate(setup.workload()::generator, 0), InternalTypeInfo.of(type));
        return checksum(none, type).seconds();
    }

    /** From the cluster taking the job to its end, which leaves out SQL planning and the client's polling. */
    static double seconds(JobExecutionResult result) {
        return (double) result.getNetRuntime(TimeUnit.MILLISECONDS) / 1000;
    }

    @Override
    public void close() {
        flink.close();
    }

    private static final class Generate extends RichFlatMapFunction<Long, RowData> {
        private static final long serialVersionUID = 1L;

        private final SerializableSupplier<LongFunction<RowData>> generators;
        private final long rows;
        private transient @Nullable LongFunction<RowData> generator;

        Generate(SerializableSupplier<LongFunction<RowData>> generators, long rows) {
            this.generators = generators;
            this.rows = rows;
        }

        @Override
        public void flatMap(Long block, Collector<RowData> out) {
            if (generator == null) {
                generator = generators.get();
            }
            for (long id = block * ROWS_PER_BLOCK; id < Math.min(rows, (block + 1) * ROWS_PER_BLOCK); id++) {
                out.collect(generator.apply(id));
            }
        }
    }

    private static final class Consume extends RichFlatMapFunction<RowData, Long> {
        private static final long serialVersionUID = 1L;

        private final RowType type;
        private transient @Nullable Checksum checksum;

        Consume(RowType type) {
            this.type = type;
        }

        @Override
        public void open(OpenContext context) {
            checksum = new Checksum(type);
        }

        @Override
        public void flatMap(RowData row, Collector<Long> out) {
            Objects.requireNonNull(checksum).add(row);
        }

        @Override
        public void close() {
            if (checksum != null) {
                getRuntimeContext().getLongCounter(CHECKSUM).add(checksum.sum());
            }
        }
    }
}
