package io.flinklance.internal.table.commit;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.store.CountingStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class CommitTurnTest {
    private static final Duration LEASE = Duration.ofMillis(200);
    private static final String MARKER = "_commit_turn";

    @TempDir
    Path directory;

    @Test
    void aCommitThatTakesLongerThanTheLeaseIsNotStarved() throws Exception {
        try (TableHandle slow = Tables.handle(remote());
                TableHandle fast = Tables.handle(remote())) {
            Tables.create(slow, "flat", "id int64", Tables.longs(0, 1, 1));
            AtomicBoolean stop = new AtomicBoolean();
            CompletableFuture<Void> rival = CompletableFuture.runAsync(
                    () -> {
                        while (!stop.get()) {
                            new Committer(fast.context(), LEASE)
                                    .commitAppend(draft -> draft.setConfig("fast", "" + draft.version()));
                            Committer.pause(20);
                        }
                    },
                    task -> new Thread(task).start());
            try {
                new Committer(slow.context(), LEASE).commit(draft -> {
                    Committer.pause(2 * LEASE.toMillis());
                    draft.setConfig("slow", "done");
                });
            } finally {
                stop.set(true);
                rival.get();
            }
            assertThat(slow.latest().config()).containsKeys("fast", "slow");
            assertThat(slow.context().store().head(MARKER)).isEmpty();
        }
    }

    @Test
    void anOwnerThatHangsStopsRenewingAndIsPassed() {
        try (FailingStore store = FailingStore.remote(directory);
                CommitTurn hung = new CommitTurn(store, LEASE)) {
            try (FailingStore.Hold renewal =
                    store.hold(FailingStore.When.AFTER, request -> request.is(Kind.PUT, MARKER))) {
                hung.claim(LEASE.dividedBy(2));
                renewal.awaitArrival();
            }
            try (CommitTurn waiter = new CommitTurn(store, LEASE)) {
                assertThat(waiter.waitedForClaim()).isTrue();
            }
            assertThat(store.requests(Kind.DELETE, MARKER)).isEqualTo(1);
            assertThat(store.requests(Kind.PUT, MARKER)).isBetween(1L, 4L);
        }
    }

    @Test
    void theMarkerOfAnEarlierReleaseIsWaitedForAndThenRemoved() {
        try (CountingStore store = remote()) {
            store.put(MARKER, new byte[] {1});
            try (CommitTurn waiter = new CommitTurn(store, LEASE)) {
                assertThat(waiter.waitedForClaim()).isTrue();
            }
            assertThat(store.head(MARKER)).isEmpty();
        }
    }

    private CountingStore remote() {
        return CountingStore.remote(ObjectStores.open(directory.toString(), Tables.NO_FSYNC));
    }
}
