package io.flinklance.internal.table.mutate.key;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.Uploads;
import io.flinklance.testing.FailingStore;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeyLogReaderTest {
    private static final int BLOCK = 1 << 15;

    @TempDir
    Path directory;

    @Test
    void allBlocksOfAllLogsAreFetchedTogether() {
        int[] sizes = {0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK + 1};
        try (FailingStore store = FailingStore.remote(directory)) {
            List<KeyLogReader.StoredLog> logs =
                    Arrays.stream(sizes).mapToObj(size -> write(store, size)).toList();
            store.reset();

            try (KeyLogReader reader = new KeyLogReader(store, logs)) {
                for (int size : sizes) {
                    LongStream.Builder seen = LongStream.builder();
                    reader.readNext((high, low, stream) -> seen.add(high == -low ? high : -1));
                    assertThat(seen.build().toArray())
                            .isEqualTo(LongStream.range(0, size).toArray());
                }
            }

            assertThat(store.requests()).isEqualTo(sizes.length + 9);
            assertThat(store.roundTrips()).isEqualTo(2);
        }
    }

    @Test
    void damageIsReportedAtItsLog() {
        try (FailingStore store = FailingStore.remote(directory)) {
            List<KeyLogReader.StoredLog> logs = List.of(write(store, 1), write(store, BLOCK + 1), write(store, 1));
            byte[] bytes = store.get(logs.get(1).key());
            bytes[100]++;
            store.put(logs.get(1).key(), bytes);
            store.put(logs.get(2).key(), new byte[3]);

            try (KeyLogReader reader = new KeyLogReader(store, logs)) {
                reader.readNext((high, low, stream) -> {});
                assertThatThrownBy(() -> reader.readNext((high, low, stream) -> {}))
                        .hasMessageContainingAll(logs.get(1).key(), "checksum");
            }
        }
    }

    private static KeyLogReader.StoredLog write(ObjectStore store, int entries) {
        try (Uploads uploads = new Uploads(store);
                KeyLog.EntryWriter log = new KeyLog.EntryWriter(uploads)) {
            LongStream.range(0, entries).forEach(i -> log.add(i, -i, 0));
            String key = log.finish();
            uploads.await();
            return new KeyLogReader.StoredLog(key, 0);
        }
    }
}
