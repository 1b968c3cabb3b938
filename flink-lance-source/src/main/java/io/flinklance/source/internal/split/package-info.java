/** What the enumerator and the readers send each other and keep in checkpoints. */
@NullMarked
package io.flinklance.source.internal.split;

import org.jspecify.annotations.NullMarked;
