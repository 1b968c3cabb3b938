/** What a read is asked to do: its options, its start and its query, which all parts of the source share. */
@NullMarked
package io.flinklance.source.internal;

import org.jspecify.annotations.NullMarked;
