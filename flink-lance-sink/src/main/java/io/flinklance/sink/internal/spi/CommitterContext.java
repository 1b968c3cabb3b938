package io.flinklance.sink.internal.spi;

import io.flinklance.internal.table.TableContext;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.columns.ColumnFollower;
import java.nio.file.Path;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.flink.metrics.MetricGroup;

/**
 * What a {@link ModeCommitter} borrows from its subtask.
 *
 * @param tempDirectory the TaskManager's, shared with other tasks; remove what you put there
 */
public record CommitterContext(
        SinkSettings settings,
        TableContext table,
        ColumnFollower columns,
        MetricGroup metrics,
        BufferAllocator allocator,
        Path tempDirectory) {}
