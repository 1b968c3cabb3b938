package io.flinklance.internal.connector;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EarlyLookTest {
    private FailingStore store;
    private TableHandle table;
    private TableHandle other;
    private EarlyLook look;
    private long nanos;

    @BeforeEach
    void open(@TempDir Path directory) {
        store = FailingStore.remote(directory);
        table = Tables.handle(store);
        other = Tables.handle(directory);
        look = new EarlyLook(table.context(), () -> nanos);
        commit();
    }

    @AfterEach
    void close() {
        look.close();
        table.close();
        other.close();
    }

    @Test
    void aRowThatFollowsAtOnceFindsTheVersionLoaded() {
        look.during(() -> store.head("file"));

        assertThat(version()).isEqualTo(1);
        assertThat(store.requests()).isEqualTo(3);
        assertThat(store.roundTrips()).isEqualTo(2);
        commit();
        assertThat(version()).as("the answer serves once").isEqualTo(2);
    }

    @Test
    void aLaterRowLooksAgainAndTheNextCheckpointDoesNotLookEarly() {
        try (FailingStore.Hold listed = store.hold(When.AFTER, request -> request.kind() == Kind.LIST)) {
            look.during(() -> true);
            listed.awaitArrival();
        }
        commit();
        nanos += EarlyLook.AT_ONCE.toNanos() + 1;
        assertThat(version()).isEqualTo(2);

        store.reset();
        look.during(() -> store.head("file"));
        assertThat(version()).isEqualTo(2);
        assertThat(store.roundTrips()).isEqualTo(2);

        store.reset();
        look.during(() -> store.head("file"));
        assertThat(version()).isEqualTo(2);
        assertThat(store.roundTrips()).as("rows follow at once again").isEqualTo(1);
    }

    @Test
    void aLookAfterAFailedWriteIsANewOne() {
        try (FailingStore.Hold listed = store.hold(When.AFTER, request -> request.kind() == Kind.LIST)) {
            assertThatThrownBy(() -> look.during(() -> {
                        listed.awaitArrival();
                        throw new StorageException("lost");
                    }))
                    .hasMessage("lost");
        }
        commit();

        assertThat(version()).isEqualTo(2);
    }

    private void commit() {
        Tables.append(other, "id int64", Tables.longs(0, 1, 1));
    }

    private long version() {
        return look.newest().orElseThrow().version();
    }
}
