package io.flinklance.internal.table.mutate;

import io.flinklance.internal.table.commit.WriteSchema;
import org.jspecify.annotations.Nullable;

/** Writes the files of one upsert's or fill's {@link Part}. Closing it unfinished discards what is open. */
public interface PartWriter extends AutoCloseable {
    /** Takes rows whose targets are the key's digests or, without a key, an address and its version. */
    void write(InputRows input, @Nullable WriteSchema key);

    Part finish();

    @Override
    void close();
}
