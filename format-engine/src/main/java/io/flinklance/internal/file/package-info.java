/** Holds what the reader and the writer of Lance data files have in common. */
@NullMarked
package io.flinklance.internal.file;

import org.jspecify.annotations.NullMarked;
