/** Finds a table's versions by number and by time, reading as few manifests as it can. */
@NullMarked
package io.flinklance.internal.table.log;

import org.jspecify.annotations.NullMarked;
