package io.flinklance.internal.connector.model;

import io.flinklance.internal.schema.LanceSchema;
import java.util.List;

/**
 * The columns that a reader chose, with the field ids that they have in one version.
 *
 * @param arrivals when the fields that this version lacks will appear
 */
public record BoundColumns(LanceSchema columns, List<Arrival> arrivals) {
    /**
     * A field that a later version adds.
     *
     * @param position the field's place in its column, depth first
     */
    public record Arrival(long version, String column, int position, int fieldId) {}
}
