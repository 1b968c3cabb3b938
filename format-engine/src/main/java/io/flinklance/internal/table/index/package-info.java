/** Keeps the indices that stock Lance has built truthful while commits and compactions change their rows. */
@NullMarked
package io.flinklance.internal.table.index;

import org.jspecify.annotations.NullMarked;
