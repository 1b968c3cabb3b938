/** Reads a version's rows: a spec gives a task for each fragment, and one reader takes a range or chosen rows of it. */
@NullMarked
package io.flinklance.internal.table.scan;

import org.jspecify.annotations.NullMarked;
