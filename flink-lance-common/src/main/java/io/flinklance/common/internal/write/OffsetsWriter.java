package io.flinklance.common.internal.write;

import org.apache.arrow.memory.util.MemoryUtil;

/** A writer whose values differ in length. Each starts where the one before it ends. */
abstract class OffsetsWriter extends ColumnWriter {
    private final Block offsets = block();
    private final boolean large;
    private long address;

    OffsetsWriter(WriteTarget target) {
        super(target);
        large = switch (target.field().getType().getTypeID()) {
            case LargeUtf8, LargeBinary, LargeList -> true;
            default -> false;
        };
    }

    final int start(int index) {
        return large ? (int) MemoryUtil.getLong(address + 8L * index) : MemoryUtil.getInt(address + 4L * index);
    }

    final void end(int index, int end) {
        if (large) {
            MemoryUtil.putLong(address + 8L * (index + 1), end);
        } else {
            MemoryUtil.putInt(address + 4L * (index + 1), end);
        }
    }

    @Override
    final void writeBlank(int index) {
        end(index, start(index));
    }

    @Override
    final void resize(int newCapacity) {
        offsets.reserve((newCapacity + 1L) * fixedBytes());
        address = offsets.address();
        end(-1, 0);
    }

    @Override
    final long fixedBytes() {
        return large ? 8 : 4;
    }

    @Override
    final int childCount(int count) {
        return start(count);
    }
}
