package io.flinklance.internal.arrow;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Schemas;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;

class VectorCopyTest {
    private static final int ROWS = 6000;

    @Test
    void takesRunsOfStringsWithNullsAlsoInsideLists() {
        Random random = new Random(1);
        List<List<Object>> rows = IntStream.range(0, ROWS)
                .mapToObj(row -> ArrowAssert.row(
                        text(random),
                        random.nextInt(5) == 0 ? null : Arrays.asList(text(random), text(random), text(random))))
                .toList();
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch =
                        ArrowAssert.batch(allocator, Schemas.parse("s string, l list<string>"), rows)) {
            for (int skipOneIn : new int[] {2, 9, 1000}) {
                int[] chosen = IntStream.range(0, ROWS)
                        .filter(row -> random.nextInt(skipOneIn) > 0)
                        .toArray();
                try (VectorSchemaRoot taken = VectorCopy.take(batch, chosen, allocator)) {
                    assertThat(ArrowAssert.rows(taken))
                            .isEqualTo(Arrays.stream(chosen).mapToObj(rows::get).toList());
                }
            }
        }
    }

    private static String text(Random random) {
        return random.nextInt(4) == 0 ? null : "é".repeat(random.nextInt(40));
    }
}
