package io.flinklance.internal.connector.model;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.schema.LanceType;

/** What has become of a field. */
public sealed interface Fate {
    /** It is the field with this id, whatever that is called. */
    record Kept(int fieldId) implements Fate {}

    /** @param nested whether it had fields of its own */
    record Dropped(LanceType type, boolean nested) implements Fate {}

    /** @param reason a clause that says why it cannot be told whether the field was renamed or dropped */
    record Untraceable(String reason) implements Fate {
        public SchemaMismatchException cannotFollow(String path) {
            return new SchemaMismatchException("The sink cannot follow its column '" + path + "': " + reason
                    + ". Declare the columns as the table has them now, or start the job without the sink's state.");
        }
    }
}
