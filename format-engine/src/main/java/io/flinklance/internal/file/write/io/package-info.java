/** Collects and compresses bytes, and writes a column's pages to the file. */
@NullMarked
package io.flinklance.internal.file.write.io;

import org.jspecify.annotations.NullMarked;
