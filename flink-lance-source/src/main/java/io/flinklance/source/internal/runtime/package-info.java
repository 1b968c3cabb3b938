/** The source as Flink sees it, which puts the enumerator and the readers together. */
@NullMarked
package io.flinklance.source.internal.runtime;

import org.jspecify.annotations.NullMarked;
