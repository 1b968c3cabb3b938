/** Turns buffered values into encoded bytes, one class per encoding. */
@NullMarked
package io.flinklance.internal.file.write.encoding;

import org.jspecify.annotations.NullMarked;
