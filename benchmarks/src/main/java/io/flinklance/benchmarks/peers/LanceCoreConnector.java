package io.flinklance.benchmarks.peers;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.accumulators.ListAccumulator;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.columnar.ColumnarRowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;

/**
 * The least that a Flink connector over lance-core can do: parallel writers of large fragments, one commit, and parallel
 * readers that show Arrow batches as columnar rows. It pays for no SQL and no checks of its input. In a streaming job
 * it writes through {@link LanceCoreStreams}.
 */
final class LanceCoreConnector implements StreamingDriver {
    private static final String FRAGMENTS = "fragments";

    private final Setup setup;
    private final FlinkJobs jobs;

    LanceCoreConnector(Setup setup) throws Exception {
        this.setup = setup;
        this.jobs = new FlinkJobs(setup);
    }

    @Override
    public double write(String table) throws Exception {
        if (!setup.streams()) {
            return writeAtOnce(table, setup.rows());
        }
        createEmpty(table);
        StreamExecutionEnvironment job = jobs.newJob(true);
        LanceCoreStreams.append(jobs.generate(job, setup.rows()), destination(table));
        return FlinkJobs.seconds(jobs.execute(job));
    }

    @Override
    public void load(String table, long rows) throws Exception {
        writeAtOnce(table, rows);
    }

    @Override
    public double upsert(String table, Upserts upserts) throws Exception {
        StreamExecutionEnvironment job = jobs.newJob(true);
        LanceCoreStreams.upsert(jobs.generate(job, upserts), destination(table));
        return FlinkJobs.seconds(jobs.execute(job));
    }

    private double writeAtOnce(String table, long rows) throws Exception {
        createEmpty(table);
        StreamExecutionEnvironment job = jobs.newJob(false);
        jobs.generate(job, rows)
                .flatMap(new Write(table, setup.storage(), setup.workload()))
                .sinkTo(new DiscardingSink<>());
        JobExecutionResult result = jobs.execute(job);
        long start = System.nanoTime();
        LanceCore.commit(table, setup.storage(), result.<List<FragmentMetadata>>getAccumulatorResult(FRAGMENTS));
        return FlinkJobs.seconds(result) + (double) (System.nanoTime() - start) / 1e9;
    }

    private void createEmpty(String table) {
        LanceCore.createEmpty(
                table, setup.storage(), setup.workload().lanceSchema().toArrow());
    }

    private LanceCoreStreams.Destination destination(String table) {
        return new LanceCoreStreams.Destination(table, setup.storage(), setup.workload());
    }

    @Override
    public Scan scan(String table) throws Exception {
        RowType type = setup.workload().scannedType();
        Read read = new Read(table, setup.storage(), setup.workload(), setup.parallelism());
        return jobs.checksum(
                jobs.newJob(false).fromSequence(0, setup.parallelism() - 1L).flatMap(read, InternalTypeInfo.of(type)),
                type);
    }

    @Override
    public void close() {
        jobs.close();
    }

    private static final class Write extends RichFlatMapFunction<RowData, Long> {
        private static final long serialVersionUID = 1L;

        private final String table;
        private final Map<String, String> storage;
        private final Workload workload;
        private final ListAccumulator<FragmentMetadata> written = new ListAccumulator<>();
        private transient @Nullable PlainArrowWriter rows;

        Write(String table, Map<String, String> storage, Workload workload) {
            this.table = table;
            this.storage = storage;
            this.workload = workload;
        }

        @Override
        public void open(OpenContext context) {
            getRuntimeContext().<FragmentMetadata, ArrayList<FragmentMetadata>>addAccumulator(FRAGMENTS, written);
            rows = new PlainArrowWriter(workload, LanceCore.ALLOCATOR, this::writeFragment);
        }

        private void writeFragment(VectorSchemaRoot batch) {
            LanceCore.fragments(table, storage).data(batch).execute().forEach(written::add);
        }

        @Override
        public void flatMap(RowData row, Collector<Long> out) {
            Objects.requireNonNull(rows).write(row);
        }

        @Override
        public void close() {
            if (rows != null) {
                rows.close();
            }
        }
    }

    private record Read(String table, Map<String, String> storage, Workload workload, int readers)
            implements FlatMapFunction<Long, RowData> {
        @Override
        public void flatMap(Long reader, Collector<RowData> out) throws Exception {
            LanceCore.scanShare(table, storage, workload, reader.intValue(), readers, batch -> {
                ColumnarRowData row = PlainArrowRows.of(batch);
                for (int i = 0; i < batch.getRowCount(); i++) {
                    row.setRowId(i);
                    out.collect(row);
                }
            });
        }
    }
}
