package io.flinklance.sink.internal.spi;

import io.flinklance.internal.connector.TargetTable;
import io.flinklance.sink.internal.SinkSettings;
import java.nio.file.Path;
import org.apache.arrow.memory.BufferAllocator;

/**
 * What the committer of a mode borrows from its subtask.
 *
 * @param tempDirectory the TaskManager's, shared with other tasks; remove what you put there
 */
public record CommitterContext(
        SinkSettings settings, TargetTable table, BufferAllocator allocator, Path tempDirectory) {}
