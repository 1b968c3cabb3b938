package io.flinklance.testing;

import io.flinklance.internal.arrow.Allocators;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** The corpus cases that have a history, seen through the columns that last through all of it. */
public final class Histories {
    private Histories() {}

    /** Those with the same name and type in every version, with {@code id} first. */
    public static List<String> lastingColumns(Corpus.Case history) {
        List<Schema> schemas = history.versions().stream()
                .map(version -> ArrowFiles.schema(history.expectedFile(version)))
                .toList();
        return schemas.get(0).getFields().stream()
                .filter(field -> schemas.stream()
                        .allMatch(schema -> schema.getFields().stream().anyMatch(other -> isAlike(field, other))))
                .map(Field::getName)
                .sorted(Comparator.comparing(name -> !name.equals("id")))
                .toList();
    }

    private static boolean isAlike(Field one, Field other) {
        return one.getName().equals(other.getName())
                && one.getType().equals(other.getType())
                && one.getChildren().equals(other.getChildren());
    }

    /** What real Lance reads. */
    public static List<List<Object>> expected(Corpus.Case history, long version, List<String> columns) {
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot all = history.expected(version, allocator)) {
            List<List<Object>> values = columns.stream()
                    .map(name -> ArrowAssert.values(all.getVector(name)))
                    .toList();
            return IntStream.range(0, all.getRowCount())
                    .mapToObj(row ->
                            values.stream().map(column -> column.get(row)).toList())
                    .toList();
        }
    }
}
