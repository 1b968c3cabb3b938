package io.flinklance.sink.internal.modes;

import io.flinklance.internal.connector.TargetTable;
import io.flinklance.sink.internal.Rejections;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.columns.InputSchemas;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.flink.metrics.Counter;

/**
 * What a {@link ModeWriter} borrows from its subtask.
 *
 * @param rejections for rows that are rejected after the call that brought them
 */
public record WriterContext(
        SinkSettings settings,
        TargetTable table,
        InputSchemas schemas,
        Rejections rejections,
        Counter bytesSent,

        BufferAllocator allocator) {}
