package io.flinklance.internal.connector.model;

import io.flinklance.internal.schema.FileVersion;
import org.jspecify.annotations.Nullable;

/** Says how a data file is written. */
public record FileWriteOptions(
        FileVersion version, long memoryBudget, @Nullable Compression compression) {
    private static final long DEFAULT_MEMORY_BUDGET = 64 << 20;

    public static FileWriteOptions defaults(FileVersion version) {
        return new FileWriteOptions(version, DEFAULT_MEMORY_BUDGET, null);
    }

    /** Bounds the heap that all columns together use to buffer values. Less means smaller pages. */
    public FileWriteOptions withMemoryBudget(long bytes) {
        if (bytes <= 0) {
            throw new IllegalArgumentException("The memory budget must be above 0 but is " + bytes + ".");
        }
        return new FileWriteOptions(version, bytes, compression);
    }

    /**
     * Compresses the columns whose metadata does not say otherwise.
     *
     * @param scheme {@code zstd}, {@code lz4}, or {@code none} for only the lightweight encodings
     * @param level a Zstandard level, or null for the default
     */
    public FileWriteOptions withCompression(String scheme, @Nullable Integer level) {
        return new FileWriteOptions(version, memoryBudget, Compression.parse(scheme, level));
    }
}
