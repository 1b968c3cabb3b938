package io.flinklance.internal.table.commit;

import io.flinklance.StorageException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.Pending;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a slow commit from starving behind fast ones. A committer that keeps losing claims the turn with a marker, and
 * the others wait while it is there and its owner renews it. The owner does so for twice as long as its attempts have
 * taken, so any commit gets time enough, and one that hangs holds nobody for ever. Only fairness rests on this, never
 * safety.
 */
final class CommitTurn implements AutoCloseable {
    /** A claim that is not renewed for this long counts as dead. */
    static final Duration LEASE = Duration.ofSeconds(10);

    private static final Logger LOG = LoggerFactory.getLogger(CommitTurn.class);

    private static final String MARKER = "_commit_turn";
    private static final int RENEWALS_PER_LEASE = 4;
    private static final long MAX_PAUSE_MILLIS = 100;

    private final ObjectStore store;
    private final Duration lease;
    private final String owner = UUID.randomUUID().toString();
    private @Nullable Pending<Boolean> claimedAtStart;
    private @Nullable Renewals renewals;
    private long renewed;
    private boolean held;

    /** Starts to look for a claim, beside the commit's first requests. */
    CommitTurn(ObjectStore store, Duration lease) {
        this.store = store;
        this.lease = lease;
        this.claimedAtStart = store.overlap().start(() -> store.head(MARKER).isPresent());
    }

    /** Waits for the claim that was there at the start, and returns whether there was one. Later calls do nothing. */
    boolean waitedForClaim() {
        Pending<Boolean> look = claimedAtStart;
        claimedAtStart = null;
        if (look == null || !look.get()) {
            return false;
        }
        awaitRelease();
        return true;
    }

    /** Claiming again renews a claim that another writer has taken for dead. */
    void claim(Duration longestAttempt) {
        stopRenewing();
        held |= store.putIfAbsent(MARKER, nextContent());
        while (!held) {
            awaitRelease();
            held = store.putIfAbsent(MARKER, nextContent());
        }
        long count = longestAttempt.multipliedBy(2L * RENEWALS_PER_LEASE).dividedBy(lease);
        if (count > 0) {
            renewals = new Renewals(count);
        }
    }

    /** Waits for the claim that is there now. Later claims are not waited for. */
    private void awaitRelease() {
        String seen = read();
        long changedAt = System.nanoTime();
        for (long pause = 2; seen != null; pause = Math.min(2 * pause, MAX_PAUSE_MILLIS)) {
            if (!Committer.pause(pause)) {
                throw new StorageException("Interrupted while waiting to commit to " + store.uri());
            }
            String now = read();
            if (now == null || !(now.isEmpty() || seen.isEmpty() || ownerIn(now).equals(ownerIn(seen)))) {
                return;
            }
            if (!now.isEmpty() && !now.equals(seen)) {
                seen = now;
                changedAt = System.nanoTime();
            } else if (System.nanoTime() - changedAt > lease.toNanos()) {
                store.delete(MARKER);
                return;
            }
        }
    }

    /** Returns null if there is no marker. One that is being rewritten in place, as on HDFS, reads as empty or not at all. */
    private @Nullable String read() {
        try {
            return store.find(MARKER)
                    .map(content -> new String(content, StandardCharsets.UTF_8))
                    .orElse(null);
        } catch (StorageException e) {
            LOG.debug("Could not read {}", store.describe(MARKER), e);
            return "";
        }
    }

    private static String ownerIn(String content) {
        return content.split(" ", 2)[0];
    }

    private byte[] nextContent() {
        return (owner + " " + renewed++).getBytes(StandardCharsets.UTF_8);
    }

    private void stopRenewing() {
        if (renewals != null) {
            renewals.stop();
            renewals = null;
        }
    }

    @Override
    public void close() {
        if (claimedAtStart != null) {
            claimedAtStart.close();
        }
        stopRenewing();
        try {
            if (held) {
                store.delete(MARKER);
            }
        } catch (StorageException e) {
            LOG.warn("Could not remove {}; the next commit will after {}", store.describe(MARKER), lease, e);
        }
    }

    /** This has a thread of its own, since the attempt may keep all others busy, and a local store has none. */
    private final class Renewals {
        private final CountDownLatch stopped = new CountDownLatch(1);
        private final Thread thread;

        Renewals(long count) {
            thread = new Thread(() -> renew(count), "flink-lance-commit-turn");
            thread.setDaemon(true);
            thread.start();
        }

        private void renew(long count) {
            try {
                long pause = lease.toNanos() / RENEWALS_PER_LEASE;
                for (long done = 0; done < count && !stopped.await(pause, TimeUnit.NANOSECONDS); done++) {
                    store.put(MARKER, nextContent());
                }
            } catch (InterruptedException | StorageException e) {
                LOG.warn("Could not renew {}, so other writers may go first", store.describe(MARKER), e);
            }
        }

        /** A renewal that landed after the marker's removal would hold everyone up for a lease. */
        void stop() {
            stopped.countDown();
            try {
                thread.join();
            } catch (InterruptedException e) {
                thread.interrupt();
                Thread.currentThread().interrupt();
            }
        }
    }
}
