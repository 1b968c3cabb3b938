/** Append, upsert and fill: how each turns Flink's rows into Arrow batches for the engine. */
@NullMarked
package io.flinklance.sink.internal.modes;

import org.jspecify.annotations.NullMarked;
