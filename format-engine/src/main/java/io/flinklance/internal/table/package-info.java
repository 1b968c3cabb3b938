/** An open table directory: its store, its version log and its caches. */
@NullMarked
package io.flinklance.internal.table;

import org.jspecify.annotations.NullMarked;
