package io.flinklance.internal.table.mutate.key;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.connector.model.RowTargets;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VarCharVector;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class KeyDigestsTest {
    private final BufferAllocator allocator = new RootAllocator();

    @AfterEach
    void close() {
        allocator.close();
    }

    @Test
    void theEncodingIsFrozen() {
        try (VarCharVector keys = strings("ab", "0123456789abcdef")) {
            RowTargets digests = new KeyDigests().ofInput(List.of(keys), 2);
            assertThat(List.of(digests.high(0), digests.low(0))).containsExactly(0x6261L, 0x0200000000000000L);
            // SHA-256 of the second key starts 9f9f5111f7b27a78 1f1f1ddde5ebc2dd.
            assertThat(List.of(digests.high(1), digests.low(1)))
                    .containsExactly(0x787ab2f711519f9fL, 0xffc2ebe5dd1d1f1fL);
        }
    }

    @Test
    void keysThatConcatenateOrPadAlikeStayApart() {
        String big = "x".repeat(1000);
        try (VarCharVector first = strings("a", "ab", "", "", "a", big, big);
                VarCharVector second = strings("bc", "c", "", "\0", "bc", "1", "2")) {
            assertThat(new KeyDigests().ofInput(List.of(first, second), 7).earlierRows())
                    .containsExactly(-1, -1, -1, -1, 0, -1, -1);
        }
    }

    @Test
    void aNullKeyIsRefusedByName() {
        try (VarCharVector keys = strings("a", "b")) {
            keys.setNull(1);
            assertThatThrownBy(() -> new KeyDigests().ofInput(List.of(keys), 2))
                    .isInstanceOf(SchemaMismatchException.class)
                    .hasMessageContaining("'key' is null");
        }
    }

    private VarCharVector strings(String... values) {
        VarCharVector vector = new VarCharVector("key", allocator);
        for (int i = 0; i < values.length; i++) {
            vector.setSafe(i, values[i].getBytes(UTF_8));
        }
        vector.setValueCount(values.length);
        return vector;
    }
}
