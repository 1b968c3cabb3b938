package io.flinklance.internal.connector;

import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.commit.SchemaEdits;
import java.util.List;

/** Edits the columns and the config of the version being committed. Each edit sees those before it. */
public final class SchemaEditor {
    private final Draft draft;

    SchemaEditor(Draft draft) {
        this.draft = draft;
    }

    public LanceSchema schema() {
        return draft.schema();
    }

    /** Adds columns that are null in every row. Their field ids are ignored. */
    public void addColumns(LanceSchema columns) {
        SchemaEdits.add(columns).apply(draft);
    }

    public void dropColumn(String name) {
        SchemaEdits.drop(List.of(name)).apply(draft);
    }

    public void renameColumn(String name, String newName) {
        SchemaEdits.rename(name, newName).apply(draft);
    }

    public void setConfig(String key, String value) {
        draft.setConfig(key, value);
    }
}
