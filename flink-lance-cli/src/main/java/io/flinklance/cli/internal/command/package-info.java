/** Declares the commands and their options, and carries them out. */
@NullMarked
package io.flinklance.cli.internal.command;

import org.jspecify.annotations.NullMarked;
