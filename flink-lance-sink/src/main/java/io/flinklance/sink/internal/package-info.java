/** The sink's options, and what it does with records and failures that it cannot handle. */
@NullMarked
package io.flinklance.sink.internal;

import org.jspecify.annotations.NullMarked;
