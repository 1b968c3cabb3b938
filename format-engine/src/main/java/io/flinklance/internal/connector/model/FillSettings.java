package io.flinklance.internal.connector.model;

import io.flinklance.internal.schema.FileVersion;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Set;
import java.util.function.Function;

/**
 * How the committer of a fill works.
 *
 * @param columns those that the job is known to fill, besides the ones that its input shows
 * @param maxDelay how long a staged value may stay unpublished
 * @param skipLostRows whether to count rows that can no longer be identified, rather than fail
 * @param skipSetting how the user turns {@code skipLostRows} on, for the advice in an error
 * @param indexDirectory on local disk, for the key index and for copies of staged files
 */
public record FillSettings(
        Set<String> columns,
        Duration maxDelay,
        boolean skipLostRows,
        String skipSetting,
        boolean mayAddColumns,
        Function<FileVersion, FileWriteOptions> fileOptions,
        Path indexDirectory,
        InstantSource clock) {

    /** One merge's window of staged rows may take this much anyway. */
    private static final long LEAST_SHARED_MEMORY = 32 << 20;

    /** Returns the bytes for work that runs side by side, which is no more than one large file takes alone. */
    public long sharedMemory(FileVersion version) {
        return Math.max(LEAST_SHARED_MEMORY, fileOptions.apply(version).memoryBudget());
    }
}
