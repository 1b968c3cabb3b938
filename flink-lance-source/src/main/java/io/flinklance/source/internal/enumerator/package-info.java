/** Polls the table, and assigns its changes to the readers in an order that keeps the stream correct. */
@NullMarked
package io.flinklance.source.internal.enumerator;

import org.jspecify.annotations.NullMarked;
