/**
 * Carries the single requests of every cloud store. No signature here names a type of Apache's client, since the jar
 * for Azure does not know how the main one has relocated it.
 */
@NullMarked
package io.flinklance.internal.store.http;

import org.jspecify.annotations.NullMarked;
