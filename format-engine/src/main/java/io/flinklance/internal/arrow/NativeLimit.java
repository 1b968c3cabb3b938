package io.flinklance.internal.arrow;

import com.sun.management.OperatingSystemMXBean;
import io.flinklance.LanceException;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.arrow.memory.AllocationListener;

/**
 * Holds all allocators together to one limit. No option of the JVM bounds Arrow's memory, so without this the operating
 * system would kill the process and leave no message.
 */
record NativeLimit(long bytes) implements AllocationListener {
    static final String PROPERTY = "flinklance.native-memory.bytes";

    private static final int MIB = 1 << 20;
    private static final AtomicLong USED = new AtomicLong();

    /** The default is the memory beside the heap, but at least half of all, since a heap may not use its maximum. */
    private static final class DefaultLimit {
        static final long TOTAL =
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
        static final long BYTES =
                Math.max(TOTAL / 2, TOTAL - Runtime.getRuntime().maxMemory());
    }

    static NativeLimit configured() {
        String text = System.getProperty(PROPERTY);
        if (text == null) {
            return new NativeLimit(DefaultLimit.BYTES);
        }
        if (!text.matches("[1-9]\\d{0,17}")) {
            throw new LanceException("The JVM option -D" + PROPERTY + " is '" + text
                    + "', but must be a number of bytes, such as 2000000000.");
        }
        return new NativeLimit(Long.parseLong(text));
    }

    @Override
    public void onPreAllocation(long size) {
        long used = USED.get();
        if (size > bytes - used) {
            throw new NativeMemoryException("Out of native memory: rows that are being read or written hold "
                    + used / MIB + " MiB and need " + (size + MIB - 1) / MIB + " MiB more, but the limit is "
                    + bytes / MIB + " MiB. Very large values, large batches or many tasks in one process cause this."
                    + " Give the process more memory, and raise the limit with the JVM option -D" + PROPERTY + "=N.");
        }
    }

    @Override
    public void onAllocation(long size) {
        USED.addAndGet(size);
    }

    @Override
    public void onRelease(long size) {
        USED.addAndGet(-size);
    }
}
