/** The one door through which the Flink connectors and the command line reach a table. */
@NullMarked
package io.flinklance.internal.connector;

import org.jspecify.annotations.NullMarked;
