/** Writes rows as a text table, as JSON lines or as an Arrow IPC file, and a failure as one line. */
@NullMarked
package io.flinklance.cli.internal.output;

import org.jspecify.annotations.NullMarked;
