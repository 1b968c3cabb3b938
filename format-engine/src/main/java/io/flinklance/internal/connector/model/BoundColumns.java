package io.flinklance.internal.connector.model;

import io.flinklance.internal.schema.LanceSchema;
import java.util.List;

/**
 * Holds the columns that a reader chose, with the field ids that they have in one version.
 *
 * @param arrivals says when the fields that this version lacks will appear
 */
public record BoundColumns(LanceSchema columns, List<Arrival> arrivals) {
    /**
     * A later version adds this field.
     *
     * @param position the field's place in its column, depth first
     */
    public record Arrival(long version, String column, int position, int fieldId) {}
}
