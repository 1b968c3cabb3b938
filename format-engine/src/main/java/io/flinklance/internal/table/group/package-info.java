/** Assigns columns to groups, reads and writes group manifests, and finds a fragment's files. */
@NullMarked
package io.flinklance.internal.table.group;

import org.jspecify.annotations.NullMarked;
