package io.flinklance.common.internal.write;

import io.flinklance.internal.schema.FileVersion;
import org.apache.arrow.memory.BufferAllocator;

/** Holds what the writers of one batch share: the allocator, the file version and the count of bytes. */
final class BatchContext {
    final BufferAllocator allocator;
    final FileVersion version;

    /** The size of the values so far, apart from what each row has whatever its values. */
    long variableBytes;

    long allocatedBytes;

    BatchContext(BufferAllocator allocator, FileVersion version) {
        this.version = version;
        this.allocator = allocator;
    }
}
