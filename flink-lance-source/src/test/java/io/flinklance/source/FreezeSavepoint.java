package io.flinklance.source;

import static io.flinklance.testing.PlainRows.row;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.FrozenSavepoint;
import io.flinklance.testing.LocalFlink;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.test.util.MiniClusterWithClientResource;

/**
 * Makes the savepoint and table that {@link ReleasedSavepointTest} restores. Run it once for each new state version, on
 * each major version of Flink.
 */
public final class FreezeSavepoint {
    private static final String COLUMNS = "id int64, name string";
    private static final int FIRST_ROWS = 6;

    /** The savepoint falls between the two halves of an update. */
    private static final String LAST_CHANGE = "-U[2, a]";

    /** Nothing tells when a poll has been planned, or when the savepoint's barrier waits in the reader's mailbox. */
    private static final long SETTLE_MILLIS = 3000;

    private static final AtomicInteger EMITTED = new AtomicInteger();
    private static final CountDownLatch HELD = new CountDownLatch(1);
    private static final CountDownLatch RELEASED = new CountDownLatch(1);

    private FreezeSavepoint() {}

    /** The one argument is the directory of the release. */
    public static void main(String[] args) throws Exception {
        FrozenSavepoint sample = FrozenSavepoint.create(Path.of(args[0]), ReleasedSavepointTest.JOB);
        var flink = new MiniClusterWithClientResource(LocalFlink.resource(1, new Configuration()));
        flink.before();
        try (TableHandle table = Tables.handle(sample.table())) {
            freeze(sample, table, flink.getMiniCluster());
        } finally {
            flink.after();
        }
    }

    private static void freeze(FrozenSavepoint sample, TableHandle table, MiniCluster cluster) throws Exception {
        RowEdits.appendFragments(
                table,
                COLUMNS,
                List.of(
                        List.of(row(0L, "a"), row(1L, "a"), row(2L, "a")),
                        List.of(row(3L, "a"), row(4L, "a"), row(5L, "a"))));
        StreamExecutionEnvironment env = JobTestBase.environment(1, "execution.checkpointing.interval=1000 h");
        ReleasedSavepointTest.read(env, sample.table(), change -> {
            EMITTED.incrementAndGet();
            if (change.equals(LAST_CHANGE)) {
                HELD.countDown();
                RELEASED.await();
            }
            return change;
        });
        JobClient job = env.executeAsync();
        JobTestBase.await(job, "the first scan", () -> EMITTED.get() == FIRST_ROWS);
        Thread.sleep(SETTLE_MILLIS);
        cluster.triggerCheckpoint(job.getJobID()).get();

        RowEdits.replace(
                table, id -> id >= 1 && id <= 4, List.of(row(1L, "b"), row(2L, "b"), row(4L, "b"), row(6L, "b")));
        HELD.await();
        RowEdits.fill(table, "name", row -> row.get(0).equals(5L) ? "c" : row.get(1));
        RowEdits.delete(table, id -> id == 0);
        RowEdits.compact(table);
        Tables.append(table, COLUMNS, List.of(row(7L, "d")));
        Thread.sleep(SETTLE_MILLIS);

        CompletableFuture<String> triggered = sample.trigger(job);
        Thread.sleep(SETTLE_MILLIS);
        RELEASED.countDown();
        sample.keep(job, triggered);
    }
}
