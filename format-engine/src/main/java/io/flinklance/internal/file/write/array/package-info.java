/** Writes the array encodings and list columns of file version 2.0. */
@NullMarked
package io.flinklance.internal.file.write.array;

import org.jspecify.annotations.NullMarked;
