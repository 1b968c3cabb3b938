/** Describes a table's fields, with their ids and types, and converts them to and from Arrow. */
@NullMarked
package io.flinklance.internal.schema;

import org.jspecify.annotations.NullMarked;
