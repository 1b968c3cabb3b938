/** Conditions on rows, and their evaluation on Arrow batches. */
@NullMarked
package io.flinklance.internal.expr;

import org.jspecify.annotations.NullMarked;
