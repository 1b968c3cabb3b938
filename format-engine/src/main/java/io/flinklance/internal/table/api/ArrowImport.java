package io.flinklance.internal.table.api;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.arrow.ArrowInput;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.CommitResult;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.table.RowBatches;
import io.flinklance.table.TableOptions;
import java.nio.file.Path;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Loads an Arrow IPC file into a table. */
public record ArrowImport(ArrowInput input) implements RowBatches {

    /** Appends the file's rows as one version, creating the table or adding columns as needed. */
    public static CommitResult run(Path file, TableContext table, TableOptions options) {
        try (BufferAllocator allocator = Allocators.create();
                RowBatches rows = new ArrowImport(ArrowInput.open(file, allocator))) {
            return RowWrites.write(table, RowWrites.Intent.CREATE_OR_APPEND, rows, options);
        }
    }

    @Override
    public Schema schema() {
        return input.schema();
    }

    @Override
    public @Nullable VectorSchemaRoot next() {
        return input.next() ? input.batch() : null;
    }

    @Override
    public void close() {
        input.close();
    }
}
