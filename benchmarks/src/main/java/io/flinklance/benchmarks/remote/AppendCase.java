package io.flinklance.benchmarks.remote;

import static io.flinklance.benchmarks.remote.Fixtures.ALLOCATOR;
import static io.flinklance.benchmarks.remote.Fixtures.SCHEMA;

import io.flinklance.benchmarks.proxy.Meter;
import io.flinklance.benchmarks.remote.Fixtures.Digest;
import io.flinklance.internal.connector.AppendWriter;
import io.flinklance.internal.connector.WriteCommitter;
import io.flinklance.internal.connector.WriteResult;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.arrow.vector.VectorSchemaRoot;

/** The commits of a running append sink. The data file is the writer's, so it does not count. */
final class AppendCase {
    private static final int ROWS = 100;
    private static final int WARM_UP_COMMITS = 2;
    private static final int COMMITS = 5;
    private static final long CHECKPOINT_MILLIS = 500;

    private AppendCase() {}

    static void run(Meter meter, Fixtures fixtures) throws Exception {
        String uri = fixtures.upload(table -> fixtures.create(table, 1, ROWS));
        long rows = ROWS;
        try (SinkTask writer = new SinkTask(uri, meter.direct(), SCHEMA);
                SinkTask task = new SinkTask(uri, meter.delayed(), SCHEMA);
                WriteCommitter committer = WriteCommitter.ofAppends(task.table())) {
            for (int commit = 0; commit < WARM_UP_COMMITS + COMMITS; commit++, rows += ROWS) {
                List<WriteResult> results = write(writer, rows);
                if (commit < WARM_UP_COMMITS) {
                    SinkTask.commit(committer, results);
                } else {
                    Thread.sleep(CHECKPOINT_MILLIS);
                    meter.time(() -> SinkTask.commit(committer, results));
                }
            }
        }
        fixtures.checkRows(uri, Digest.of(LongStream.range(0, rows), Fixtures::firstValue));
    }

    private static List<WriteResult> write(SinkTask task, long firstId) {
        AppendWriter writer = new AppendWriter(task.table(), ALLOCATOR, bytes -> {});
        try (AppendWriter.RollingFiles files = writer.open(task.match(SCHEMA), SinkTask.OPTIONS.memoryBudget());
                VectorSchemaRoot batch =
                        Fixtures.batch(LongStream.range(firstId, firstId + ROWS).toArray(), Fixtures::firstValue)) {
            files.write(batch);
            files.finish();
        }
        return writer.takeResults();
    }
}
