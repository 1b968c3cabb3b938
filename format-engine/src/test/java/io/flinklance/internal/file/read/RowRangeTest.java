package io.flinklance.internal.file.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.file.read.io.ReadSizes;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.ArrowValues;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Any range of rows, and any choice of a struct's children, reads as that part of what Lance reads. */
class RowRangeTest {
    private static final long SEED = Long.getLong("seed", 20261225);

    @TestFactory
    Stream<DynamicTest> randomRangesOfEveryColumn() {
        return forEachTypeCase((source, expected, allocator) -> {
            Random random = new Random(SEED);
            // Without a tail or a gap every page is read through windows.
            for (ReadSizes sizes : List.of(ReadSizes.EXACT, new ReadSizes(0, 0, 100, 20_000, true), ReadSizes.REMOTE)) {
                try (DataFileReader file = source.open(sizes, allocator)) {
                    for (LanceField field : source.schema().fields()) {
                        try (ColumnReader column = source.column(file, field)) {
                            readRandomly(column, expected.getVector(field.name()), source.rowCount(), random);
                        }
                    }
                }
            }
        });
    }

    @TestFactory
    Stream<DynamicTest> eachLeafAloneWithItsParents() {
        return forEachTypeCase((source, expected, allocator) -> {
            try (DataFileReader file = source.open(ReadSizes.LOCAL, allocator)) {
                for (LanceField field : source.schema().fields()) {
                    List<LanceField> projections = singleLeaves(field);
                    for (LanceField projection : projections.size() > 1 ? projections : List.<LanceField>of()) {
                        try (ColumnReader column = source.column(file, projection);
                                FieldVector actual = column.read(0, source.rowCount())) {
                            assertSameLeaf(actual, expected.getVector(field.name()), projection);
                        }
                    }
                }
            }
        });
    }

    private interface Check {
        void run(CorpusFile source, VectorSchemaRoot expected, BufferAllocator allocator);
    }

    private static Stream<DynamicTest> forEachTypeCase(Check check) {
        return CorpusFile.typeCases()
                .map(each -> DynamicTest.dynamicTest(each.name(), () -> {
                    try (BufferAllocator allocator = Allocators.create();
                            VectorSchemaRoot expected = each.expected(each.latestVersion(), allocator)) {
                        check.run(CorpusFile.of(each), expected, allocator);
                    }
                }));
    }

    private static void readRandomly(ColumnReader column, FieldVector expected, int rowCount, Random random) {
        int first = 0;
        for (int i = 0; i < 12; i++) {
            if (i % 3 == 0) {
                first = i == 9 ? Math.max(0, rowCount - 5) : random.nextInt(rowCount);
                column.expect(first, random.nextInt(rowCount - first + 1));
            }
            int count = Math.min(rowCount - first, random.nextInt(1 << random.nextInt(10)));
            try (FieldVector actual = column.read(first, count)) {
                assertThat(actual.getValueCount()).isEqualTo(count);
                for (int row = 0; row < count; row++) {
                    if (!Objects.equals(ArrowValues.get(actual, row), ArrowValues.get(expected, first + row))) {
                        throw new AssertionError(expected.getName() + " differs in row " + row + " of " + count
                                + " from " + first + ", seed " + SEED);
                    }
                }
            }
            first += count;
        }
    }

    /** Maps stay whole, as Arrow has none without keys or values. */
    private static List<LanceField> singleLeaves(LanceField field) {
        if (field.children().isEmpty() || field.isMap() || field.isBlob()) {
            return List.of(field);
        }
        return field.children().stream()
                .flatMap(child -> singleLeaves(child).stream())
                .map(child -> field.withChildren(List.of(child)))
                .toList();
    }

    private static void assertSameLeaf(FieldVector actual, FieldVector whole, LanceField projection) {
        List<Object> expected = ArrowAssert.values(whole).stream()
                .map(value -> prune(value, projection))
                .toList();
        assertThat(ArrowAssert.values(actual)).as(projection.describeType()).isEqualTo(expected);
    }

    private static Object prune(Object value, LanceField projection) {
        if (value == null || projection.children().isEmpty() || projection.isMap()) {
            return value;
        }
        LanceField kept = projection.children().get(0);
        if (!projection.isStruct()) {
            return ((List<?>) value).stream().map(item -> prune(item, kept)).toList();
        }
        return Collections.singletonMap(kept.name(), prune(((Map<?, ?>) value).get(kept.name()), kept));
    }
}
