/** Manages Arrow's memory, copies rows between vectors, and reads Arrow's own file formats. */
@NullMarked
package io.flinklance.internal.arrow;

import org.jspecify.annotations.NullMarked;
