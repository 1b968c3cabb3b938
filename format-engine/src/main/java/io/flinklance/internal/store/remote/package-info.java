/** What all cloud stores share: one store over the primitive requests of a {@code Bucket}, which each service supplies. */
@NullMarked
package io.flinklance.internal.store.remote;

import org.jspecify.annotations.NullMarked;
