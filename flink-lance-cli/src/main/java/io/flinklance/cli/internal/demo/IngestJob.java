package io.flinklance.cli.internal.demo;

import io.flinklance.LanceException;
import io.flinklance.cli.internal.script.EmbeddedFlink;
import io.flinklance.sink.LanceSink;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.jspecify.annotations.Nullable;

/** The job that writes events into the table, from its submission until it stops with a savepoint. */
final class IngestJob {
    private static final int ROWS_PER_CHECKPOINT = 1000;
    private static final long CHECKPOINT_MILLIS = 500;
    private static final String SENT = "sent";

    private final MiniCluster cluster;
    private final JobID id;
    private final CompletableFuture<JobResult> result;

    /** @param rows how many rows the job sent to the sink since it was submitted */
    record Stopped(String savepoint, long rows) {}

    IngestJob(MiniCluster cluster, String table, int width, @Nullable String savepoint) throws Exception {
        Configuration settings = EmbeddedFlink.configuration();
        settings.setString("restart-strategy.type", "none");
        StreamExecutionEnvironment env =
                new StreamExecutionEnvironment(settings).setParallelism(1).enableCheckpointing(CHECKPOINT_MILLIS);
        DataGeneratorSource<Long> ids = new DataGeneratorSource<>(
                n -> Events.INITIAL_ROWS + n,
                Long.MAX_VALUE,
                RateLimiterStrategy.perCheckpoint(ROWS_PER_CHECKPOINT),
                Types.LONG);
        env.fromSource(ids, WatermarkStrategy.noWatermarks(), "ids")
                .uid("ids")
                .map(new MakeRows(width), InternalTypeInfo.of(Events.type(width)))
                .sinkTo(LanceSink.forRowData(table, Events.type(width))
                        .option("sink.compaction", "false")
                        .build())
                .uid("lance");
        JobGraph job = env.getStreamGraph().getJobGraph();
        if (savepoint != null) {
            job.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(savepoint));
        }
        this.cluster = cluster;
        this.id = cluster.submitJob(job).get().getJobID();
        this.result = cluster.requestJobResult(id);
    }

    void requireRunning() {
        if (result.isDone()) {
            throw new LanceException(
                    "The ingest job ended early.",
                    result.join().getSerializedThrowable().orElse(null));
        }
    }

    Stopped stop(Path savepoints) throws Exception {
        String savepoint = cluster.stopWithSavepoint(id, "file:" + savepoints, false, SavepointFormatType.CANONICAL)
                .get();
        Long sent = result.get()
                .toJobExecutionResult(IngestJob.class.getClassLoader())
                .getAccumulatorResult(SENT);
        return new Stopped(savepoint, sent);
    }

    private static final class MakeRows extends RichMapFunction<Long, RowData> {
        private static final long serialVersionUID = 1L;

        private final LongCounter sent = new LongCounter();
        private final int width;

        MakeRows(int width) {
            this.width = width;
        }

        @Override
        public void open(OpenContext context) {
            getRuntimeContext().addAccumulator(SENT, sent);
        }

        @Override
        public RowData map(Long id) {
            sent.add(1);
            return Events.row(id, width);
        }
    }
}
