package io.flinklance.internal.arrow;

import io.flinklance.LanceException;
import java.nio.Buffer;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/** The one place that makes allocators, so that a JVM which cannot run Arrow gives one clear error. */
public final class Allocators {
    public static final String REQUIRED_FLAG = "--add-opens=java.base/java.nio=ALL-UNNAMED";

    private Allocators() {}

    /** Returns a new allocator, which the caller closes. All of them share the {@link NativeLimit}. */
    public static BufferAllocator create() {
        // Without the flag, Arrow's own failure is a class that never initialises.
        if (!Buffer.class.getModule().isOpen("java.nio", Allocators.class.getModule())) {
            throw new LanceException("Apache Arrow needs the JVM flag " + REQUIRED_FLAG
                    + ". On a Flink cluster add it to env.java.opts.all in config.yaml and restart;"
                    + " elsewhere add it to the java command.");
        }
        return new RootAllocator(NativeLimit.configured(), Long.MAX_VALUE);
    }
}
