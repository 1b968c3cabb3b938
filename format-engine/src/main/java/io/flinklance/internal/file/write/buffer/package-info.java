/** Holds a column's settings, and the values of its next page until they are encoded. */
@NullMarked
package io.flinklance.internal.file.write.buffer;

import org.jspecify.annotations.NullMarked;
