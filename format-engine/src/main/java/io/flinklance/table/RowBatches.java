package io.flinklance.table;

import java.util.Iterator;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Rows of one schema, a batch at a time. Where the schema has a dictionary-encoded field, the batches
 * hold its decoded values. Methods that take one read it to its end and leave closing to the caller.
 */
public interface RowBatches extends AutoCloseable {
    Schema schema();

    /** Returns the next batch, which is valid until the next call or {@link #close}, or null at the end. */
    @Nullable
    VectorSchemaRoot next();

    @Override
    void close();

    /** Wraps one batch, which the caller still has to close. */
    static RowBatches of(VectorSchemaRoot batch) {
        return of(batch.getSchema(), List.of(batch));
    }

    /** Wraps any number of batches, which the caller still has to close. */
    static RowBatches of(Schema schema, List<VectorSchemaRoot> batches) {
        Iterator<VectorSchemaRoot> each = List.copyOf(batches).iterator();
        return new RowBatches() {
            @Override
            public Schema schema() {
                return schema;
            }

            @Override
            public @Nullable VectorSchemaRoot next() {
                return each.hasNext() ? each.next() : null;
            }

            @Override
            public void close() {}
        };
    }
}
