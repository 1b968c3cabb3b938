/** Cuts a column into pages, and writes the layouts and nesting levels of file versions 2.1 and 2.2. */
@NullMarked
package io.flinklance.internal.file.write.layout;

import org.jspecify.annotations.NullMarked;
