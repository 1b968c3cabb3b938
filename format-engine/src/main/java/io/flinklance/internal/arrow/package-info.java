/** Arrow's memory, copies between vectors, and Arrow's own file formats. */
@NullMarked
package io.flinklance.internal.arrow;

import org.jspecify.annotations.NullMarked;
