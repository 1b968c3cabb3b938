package io.flinklance.sink.internal.spi;

import io.flinklance.internal.table.TableContext;
import io.flinklance.sink.internal.Rejections;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.columns.InputSchemas;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;

/**
 * What a {@link ModeWriter} borrows from its subtask.
 *
 * @param rejections for rows that are found wanting after the call that brought them
 * @param metrics the sink counts records, and the mode counts the bytes that it stores
 */
public record WriterContext(
        SinkSettings settings,
        TableContext table,
        InputSchemas schemas,
        Rejections rejections,
        SinkWriterMetricGroup metrics,
        BufferAllocator allocator) {}
