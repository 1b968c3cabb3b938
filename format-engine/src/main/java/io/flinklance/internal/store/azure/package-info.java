/** What the engine knows of Azure without the jar {@code flink-lance-azure}: its paths, its options and how to find it. */
@NullMarked
package io.flinklance.internal.store.azure;

import org.jspecify.annotations.NullMarked;
