/** Puts the sink's operators into a Flink job, and checks that job while it is being built. */
@NullMarked
package io.flinklance.sink.internal.runtime;

import org.jspecify.annotations.NullMarked;
