/** Holds what one table version records as immutable values, and codes manifests and transactions. */
@NullMarked
package io.flinklance.internal.table.manifest;

import org.jspecify.annotations.NullMarked;
