/** Holds the table factory that Flink finds under the name lance. */
@NullMarked
package io.flinklance.sql.internal;

import org.jspecify.annotations.NullMarked;
