package io.flinklance.internal.table.lineage;

import io.flinklance.internal.connector.model.Fate;
import io.flinklance.internal.connector.model.FieldName;
import io.flinklance.internal.connector.model.WriterInput;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Carries the names that were renamed away or dropped to a later version, for {@link FollowedNames}. */
final class FormerNames {
    /** A writer's own column lands within this many versions of its last look, and each of them is searched for it. */
    private static final int VERSIONS_TO_LAND = 64;

    private final TableContext table;
    private final FollowedNames start;
    private final long startVersion;
    private final Manifest newest;
    private final WriterInput input;
    private final boolean mayGain;
    private Map<FieldName, Fate> former;

    FormerNames(TableContext table, FollowedNames start, Manifest newest, WriterInput input, boolean mayGain) {
        TableMark seen = start.seen();
        this.table = table;
        this.start = start;
        this.startVersion = seen == null ? 0 : seen.version();
        this.newest = newest;
        this.input = input;
        this.mayGain = mayGain;
        this.former = new HashMap<>(start.former());
    }

    Map<FieldName, Fate> follow() {
        if (mayGain) {
            table.history()
                    .prefetchSchemas(startVersion + 1, Math.min(newest.version(), startVersion + VERSIONS_TO_LAND + 1));
        }
        new SchemaTransition(
                        table, new VersionSchema(startVersion, start.schema(), null), VersionSchema.of(newest), newest)
                .forEachPart(
                        false,
                        part -> (mayGain && part.older.version() < startVersion + VERSIONS_TO_LAND) || !isIntact(part),
                        this::cross);
        return former;
    }

    private static boolean isIntact(SchemaTransition transition) {
        LanceSchema before = transition.older.schema();
        return before.equals(transition.newer.schema())
                || before.fields().stream().allMatch(transition::leavesAlone);
    }

    private void cross(SchemaTransition transition) {
        LanceSchema after = transition.newer.schema();
        if (!isIntact(transition)) {
            transition.trust((field, sameId) -> transition.effect() == CommitEffect.RESTORE
                    ? wasCalled(sameId.name(), field.id())
                    : wasNotReused(field, transition));
            carry(transition.older.schema(), after, transition.fates());
        }
        // A name that was dropped goes to the next column that gets it, unless other input has followed that column.
        former.entrySet().removeIf(entry -> {
            LanceField namesake = FollowedNames.fieldIn(after, entry.getKey());
            return entry.getValue() instanceof Fate.Dropped
                    && namesake != null
                    && !former.containsValue(new Fate.Kept(namesake.id()));
        });
    }

    private boolean wasCalled(String name, int fieldId) {
        return former.entrySet().stream()
                .anyMatch(entry ->
                        entry.getKey().name().equals(name) && entry.getValue().equals(new Fate.Kept(fieldId)));
    }

    /** A new field's id is above all that are in use, so a higher id that has stayed shields the lower ones. */
    private boolean wasNotReused(LanceField field, SchemaTransition transition) {
        return SchemaTransition.filesHolding(field, newest).anyMatch(start.dataFiles()::contains)
                || transition.older.schema().fields().stream()
                        .anyMatch(other -> other.id() > field.id() && transition.leavesAlone(other.id()));
    }

    private void carry(LanceSchema before, LanceSchema after, Map<Integer, Fate> fates) {
        Map<FieldName, Fate> meanings = new HashMap<>(former);
        noteOwnNames(before, meanings);
        Map<FieldName, Fate> next = new HashMap<>();
        meanings.forEach((name, was) -> {
            Fate parent =
                    name.parentId() == FieldName.TABLE ? new Fate.Kept(FieldName.TABLE) : fates.get(name.parentId());
            Fate fate = was instanceof Fate.Kept kept ? fates.get(kept.fieldId()) : was;
            if (parent instanceof Fate.Kept newParent && fate != null && input.mayHave(name)) {
                FieldName moved = new FieldName(newParent.fieldId(), name.name());
                LanceField namesake = FollowedNames.fieldIn(after, moved);
                if (namesake == null || !fate.equals(new Fate.Kept(namesake.id()))) {
                    next.put(moved, fate);
                }
            }
        });
        former = next;
    }

    /** Only the fields of a struct are matched by name. */
    private static void noteOwnNames(LanceSchema schema, Map<FieldName, Fate> meanings) {
        noteNames(FieldName.TABLE, schema.fields(), meanings);
        schema.allFields().stream()
                .filter(LanceField::isStruct)
                .forEach(struct -> noteNames(struct.id(), struct.children(), meanings));
    }

    private static void noteNames(int parentId, List<LanceField> fields, Map<FieldName, Fate> meanings) {
        fields.forEach(field -> meanings.putIfAbsent(new FieldName(parentId, field.name()), new Fate.Kept(field.id())));
    }
}
