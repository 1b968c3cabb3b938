/** The contract between the sink's operators and its modes. */
@NullMarked
package io.flinklance.sink.internal.spi;

import org.jspecify.annotations.NullMarked;
