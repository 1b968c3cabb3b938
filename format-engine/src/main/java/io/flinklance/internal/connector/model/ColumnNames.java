package io.flinklance.internal.connector.model;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a writer's names mean in one version of its table, after the renames and drops since the writer began. */
public interface ColumnNames {
    LanceSchema schema();

    /** The names that were renamed away or dropped. */
    Map<FieldName, Fate> former();

    /** The field that has this name now. */
    @Nullable
    LanceField field(FieldName name);

    String nameOf(Fate.Kept kept);

    /** Returns null if the name still means what it says. */
    default @Nullable Fate fate(int parentId, String name) {
        return former().get(new FieldName(parentId, name));
    }
}
