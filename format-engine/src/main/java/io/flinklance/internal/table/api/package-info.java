/** Implements the public table API. */
@NullMarked
package io.flinklance.internal.table.api;

import org.jspecify.annotations.NullMarked;
