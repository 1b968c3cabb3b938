package io.flinklance.internal.connector.model;

import java.util.Set;

/**
 * What is known in advance of a writer's input.
 *
 * @param declared the columns that every record has
 * @param open whether records can have other columns too
 * @param digest changes with the declaration
 */
public record WriterInput(Set<String> declared, boolean open, int digest) {
    public boolean mayHave(FieldName name) {
        return open || name.parentId() != FieldName.TABLE || declared.contains(name.name());
    }
}
