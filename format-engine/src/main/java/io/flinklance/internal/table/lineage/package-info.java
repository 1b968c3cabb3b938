/**
 * Answers whether a table, column, fragment or row is the same one as in an earlier version. Paths and ids alone do not
 * tell, since a table can be made anew and stock Lance uses ids again. {@code TableMark} answers for tables,
 * {@code SchemaTransition} for columns, {@code Transition} for fragments and {@code RowTracker} for rows.
 */
@NullMarked
package io.flinklance.internal.table.lineage;

import org.jspecify.annotations.NullMarked;
