/** The part that an append hands to its commit, and its stored form. */
@NullMarked
package io.flinklance.internal.table.mutate.append;

import org.jspecify.annotations.NullMarked;
