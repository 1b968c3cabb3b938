/** Keeps a table healthy: compaction, expiry, verification, published views, tags and consumers. */
@NullMarked
package io.flinklance.maintenance;

import org.jspecify.annotations.NullMarked;
