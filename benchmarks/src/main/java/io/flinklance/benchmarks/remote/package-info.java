/** Times commits, upkeep and reads on MinIO behind a delaying proxy, and compares whole jobs with the peers there. */
@NullMarked
package io.flinklance.benchmarks.remote;

import org.jspecify.annotations.NullMarked;
