package io.flinklance.benchmarks.remote;

import io.flinklance.benchmarks.peers.LanceCore;
import io.flinklance.benchmarks.proxy.Bucket;
import io.flinklance.benchmarks.proxy.DelayingProxy;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.manifest.Fragment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.lance.FragmentMetadata;
import org.roaringbitmap.RoaringBitmap;

/** Another writer of the upsert cases' table, which commits every 2 seconds. It writes each file ahead of its commit. */
final class Rival implements AutoCloseable {
    private static final Duration PERIOD = Duration.ofSeconds(2);
    private static final int ROWS = 100;

    private final DelayingProxy proxy;
    private final Writer writer;
    private final CountDownLatch started = new CountDownLatch(1);
    private final CountDownLatch closed = new CountDownLatch(1);
    private final FutureTask<Boolean> commits;
    private final List<Long> deleted = new ArrayList<>();
    private long nextId;

    enum Kind {
        /** Appends a fragment, and deletes a row of a fragment that the upsert touches too. */
        OURS,
        /** Appends a fragment, and knows nothing of the commit turn. */
        LANCE_CORE
    }

    private interface Writer extends AutoCloseable {
        /** Writes a file, and returns its commit. */
        Runnable write();

        @Override
        void close();
    }

    /** Makes one commit to warm up, and takes over the proxy. */
    Rival(Kind kind, String uri, DelayingProxy proxy, long firstId) {
        Map<String, String> storage = new Bucket(proxy.port()).options();
        this.proxy = proxy;
        this.nextId = firstId;
        this.writer = kind == Kind.OURS ? new Ours(uri, storage) : new Stock(uri, storage);
        commit(writer.write());
        Runnable first = writer.write();
        this.commits = new FutureTask<>(() -> commitUntilClosed(first), true);
    }

    void start() {
        new Thread(commits, "rival").start();
        started.countDown();
    }

    private void commitUntilClosed(Runnable first) {
        Runnable next = first;
        long due = System.nanoTime();
        try {
            do {
                commit(next);
                next = writer.write();
                due += PERIOD.toNanos();
            } while (!closed.await(due - System.nanoTime(), TimeUnit.NANOSECONDS));
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private void commit(Runnable commit) {
        commit.run();
        nextId += ROWS;
    }

    /** Once closed, the end of the ids that it has appended. */
    long nextId() {
        return nextId;
    }

    /** Once closed, the ids that it has deleted, each in another fragment. */
    List<Long> deleted() {
        return deleted;
    }

    @Override
    public void close() throws InterruptedException, ExecutionException {
        closed.countDown();
        try (proxy;
                writer) {
            if (started.getCount() == 0) {
                commits.get();
            }
        }
    }

    private final class Ours implements Writer {
        private final TableContext table;
        private boolean warm;

        Ours(String uri, Map<String, String> storage) {
            this.table = TableContext.open(uri, storage);
        }

        @Override
        public Runnable write() {
            Fragment fragment = Fixtures.writeFragment(table, nextId, ROWS);
            boolean deletes = warm;
            warm = true;
            return () -> {
                long touched = deleted.size();
                int lastRow = UpsertCases.ROWS - 1;
                new Committer(table).commit(draft -> {
                    draft.addFragment(fragment);
                    if (deletes) {
                        draft.delete(touched, RoaringBitmap.bitmapOf(lastRow));
                    }
                });
                if (deletes) {
                    deleted.add(touched * UpsertCases.ROWS + lastRow);
                }
            };
        }

        @Override
        public void close() {
            table.close();
        }
    }

    private final class Stock implements Writer {
        private final String uri;
        private final Map<String, String> storage;
        private final LanceCore.Commits table;

        Stock(String uri, Map<String, String> storage) {
            this.uri = uri;
            this.storage = storage;
            this.table = new LanceCore.Commits(uri, storage);
        }

        @Override
        public Runnable write() {
            try (VectorSchemaRoot batch =
                    Fixtures.batch(LongStream.range(nextId, nextId + ROWS).toArray(), Fixtures::firstValue)) {
                List<FragmentMetadata> fragments = LanceCore.fragments(uri, storage)
                        .allocator(Fixtures.ALLOCATOR)
                        .data(batch)
                        .execute();
                return () -> table.append(fragments);
            }
        }

        @Override
        public void close() {
            table.close();
        }
    }
}
