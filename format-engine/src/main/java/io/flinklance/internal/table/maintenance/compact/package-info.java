/** Compaction chooses fragments, rewrites their rows, and commits them with whatever changed meanwhile. */
@NullMarked
package io.flinklance.internal.table.maintenance.compact;

import org.jspecify.annotations.NullMarked;
