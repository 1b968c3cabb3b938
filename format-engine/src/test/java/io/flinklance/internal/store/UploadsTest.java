package io.flinklance.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FailingStore.When;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UploadsTest {
    @TempDir
    Path directory;

    @Test
    void theWriterGoesOnWhileAnObjectIsFinished() {
        try (FailingStore store = FailingStore.remote(directory);
                Uploads uploads = new Uploads(store)) {
            try (FailingStore.Hold hold = store.hold(When.BEFORE, request -> request.is(Kind.PUT, "a"))) {
                write(uploads, "a", 3);
                hold.awaitArrival();
                write(uploads, "b", 4);
                assertThat(directory.resolve("a")).doesNotExist();
            }
            uploads.await();

            assertThat(store.roundTrips()).isEqualTo(1);
            assertThat(directory.resolve("a")).hasSize(3);
            assertThat(directory.resolve("b")).hasSize(4);
        }
    }

    @Test
    void onlySoManyBytesWaitToBeSent() {
        try (FailingStore store = FailingStore.remote(directory);
                Uploads uploads = new Uploads(store)) {
            for (String key : List.of("a", "b", "c")) {
                write(uploads, key, 11 << 20);
            }
            uploads.await();

            assertThat(store.roundTrips()).isEqualTo(2);
        }
    }

    @Test
    void aLostObjectFailsEveryLaterWait() {
        try (FailingStore store = FailingStore.remote(directory)) {
            store.failAlways(When.BEFORE, request -> request.is(Kind.PUT, ""));
            try (Uploads uploads = new Uploads(store)) {
                write(uploads, "a", 1);
                write(uploads, "b", 1);

                assertThatThrownBy(uploads::await).hasMessageContaining("Injected fault");
                assertThatThrownBy(() -> write(uploads, "c", 1)).hasMessageContaining("Injected fault");
                assertThatThrownBy(uploads::await).hasMessageContaining("An earlier file");
            }
        }
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void anInterruptEndsTheWaitForAStalledStore() {
        try (FailingStore store = FailingStore.remote(directory);
                FailingStore.Hold hold = store.hold(When.BEFORE, request -> true);
                Uploads uploads = new Uploads(store)) {
            write(uploads, "a", 1);
            hold.awaitArrival();

            Thread.currentThread().interrupt();
            assertThatThrownBy(uploads::await).isInstanceOf(StorageException.class);
            assertThat(Thread.interrupted()).isTrue();
        }
        assertThat(directory).isEmptyDirectory();
    }

    private static void write(Uploads uploads, String key, int size) {
        try (ObjectWriter writer = uploads.create(key)) {
            writer.write(ByteBuffer.allocate(size));
            assertThat(writer.finish()).isEqualTo(size);
        }
    }
}
