/** Starts the command line and turns the outcome of a command into an exit code. */
@NullMarked
package io.flinklance.cli.internal;

import org.jspecify.annotations.NullMarked;
