/** Copies rows out of Arrow vectors into a page's buffers, in the form in which Lance stores their type. */
@NullMarked
package io.flinklance.internal.file.write.vector;

import org.jspecify.annotations.NullMarked;
