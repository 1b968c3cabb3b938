/** Plain values that both the engine and the connectors use. They depend on nothing of a table's manifests or files. */
@NullMarked
package io.flinklance.internal.connector.model;

import org.jspecify.annotations.NullMarked;
