/** Holds one class for each command of the command line. */
@NullMarked
package io.flinklance.cli.internal.command;

import org.jspecify.annotations.NullMarked;
