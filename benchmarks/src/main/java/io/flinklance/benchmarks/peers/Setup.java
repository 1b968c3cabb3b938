package io.flinklance.benchmarks.peers;

import io.flinklance.benchmarks.proxy.Bucket;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one trial writes and scans, and with how many tasks or threads. A driver starts the meter with each timed step.
 *
 * @param bucket is null if the tables are on local disk
 * @param checkpoint the interval of the jobs that write, which are batch jobs if it is null
 */
record Setup(
        Workload workload,
        long rows,
        int parallelism,
        boolean objectReuse,
        CpuMeter cpu,
        @Nullable Bucket bucket,
        @Nullable String checkpoint) {
    /** The options of the store, under Lance's names. */
    Map<String, String> storage() {
        return bucket == null ? Map.of() : bucket.options();
    }

    boolean streams() {
        return checkpoint != null;
    }
}
