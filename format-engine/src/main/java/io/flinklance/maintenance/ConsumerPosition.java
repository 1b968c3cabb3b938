package io.flinklance.maintenance;

import java.time.Instant;

/**
 * Says how far the job with a consumer id has read.
 *
 * @param nextVersion the first version that it has yet to read
 * @param whole whether all rows of that version are still to be read, and not only its changes
 * @param updated the job's last sign of life
 */
public record ConsumerPosition(String id, long nextVersion, boolean whole, Instant updated) {}
