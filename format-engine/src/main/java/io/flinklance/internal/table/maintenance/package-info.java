/** Keeps a table healthy: it expires the versions that nothing holds, publishes views and verifies files. */
@NullMarked
package io.flinklance.internal.table.maintenance;

import org.jspecify.annotations.NullMarked;
