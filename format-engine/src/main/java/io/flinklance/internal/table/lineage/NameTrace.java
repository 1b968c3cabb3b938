package io.flinklance.internal.table.lineage;

import io.flinklance.internal.connector.model.Fate;
import io.flinklance.internal.connector.model.FieldName;
import io.flinklance.internal.connector.model.WriterInput;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.log.SchemaRuns;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Carries former names to a later version. It halves the range, so a long history costs few manifests. */
final class NameTrace {
    /** A writer's own column lands within this many versions of its last look, and each of them is searched for it. */
    private static final int VERSIONS_TO_LAND = 64;

    private record Version(long number, LanceSchema schema) {}

    private final TableContext table;
    private final FollowedNames start;
    private final long startVersion;
    private final Manifest newest;
    private final WriterInput input;
    private final boolean mayGain;
    private Map<FieldName, Fate> former;

    NameTrace(TableContext table, FollowedNames start, Manifest newest, WriterInput input, boolean mayGain) {
        TableMark seen = start.seen();
        this.table = table;
        this.start = start;
        this.startVersion = seen == null ? 0 : seen.version();
        this.newest = newest;
        this.input = input;
        this.mayGain = mayGain;
        this.former = new HashMap<>(start.former());
    }

    Map<FieldName, Fate> run() {
        trace(new Version(startVersion, start.schema()), new Version(newest.version(), newest.schema()));
        return former;
    }

    private void trace(Version older, Version newer) {
        boolean intact =
                older.schema().equals(newer.schema()) || areAllIn(older.schema().fields(), newer.schema());
        boolean mayHideOwnColumn = mayGain && older.number() < startVersion + VERSIONS_TO_LAND;
        Optional<Version> middle =
                intact && !mayHideOwnColumn ? Optional.empty() : between(older.number(), newer.number());
        if (middle.isPresent()) {
            trace(older, middle.get());
            trace(middle.get(), newer);
            return;
        }
        if (!intact) {
            carry(older.schema(), newer.schema(), step(older, newer));
        }
        // A name that was dropped goes to the next column that gets it, unless other input has followed that column.
        former.entrySet().removeIf(entry -> {
            LanceField namesake = FollowedNames.fieldIn(newer.schema(), entry.getKey());
            return entry.getValue() instanceof Fate.Dropped
                    && namesake != null
                    && !former.containsValue(new Fate.Kept(namesake.id()));
        });
    }

    private static boolean areAllIn(List<LanceField> fields, LanceSchema schema) {
        return fields.stream()
                .allMatch(field -> SchemaStep.isUnchangedIn(schema, field) && areAllIn(field.children(), schema));
    }

    private Optional<Version> between(long older, long newer) {
        if (newer - older < 2) {
            return Optional.empty();
        }
        long half = older + (newer - older) / 2;
        return load(half)
                .or(() ->
                        table.log().rising(half, newer, 1).stream().findFirst().flatMap(at -> load(at.version())))
                .or(() -> table.log().falling(half, 1).stream()
                        .filter(at -> at.version() > older)
                        .findFirst()
                        .flatMap(at -> load(at.version())));
    }

    private Optional<Version> load(long version) {
        return table.history()
                .schemas()
                .covering(version)
                .map(SchemaRuns.Run::schema)
                .or(() -> table.history().tryLoad(table.log().expected(version)).map(Manifest::schema))
                .map(schema -> new Version(version, schema));
    }

    private SchemaStep step(Version older, Version newer) {
        SchemaStep.Kind kind = SchemaStep.kindOf(table, older.number(), newer.number(), newest);
        return new SchemaStep(
                kind,
                older.number(),
                newer.number(),
                older.schema(),
                newer.schema(),
                this::isHeldByAnOldFile,
                kind == SchemaStep.Kind.RESTORE ? RestoredIds.keptBy(table, newer.number()) : Set.of(),
                (name, fieldId) -> former.entrySet().stream()
                        .anyMatch(entry -> entry.getKey().name().equals(name)
                                && entry.getValue().equals(new Fate.Kept(fieldId))));
    }

    /** Lance gives no new field an id that a listed file has. */
    private boolean isHeldByAnOldFile(LanceField field) {
        int[] ids = field.allIds();
        return newest.fragments().stream()
                .flatMap(fragment -> fragment.rootFiles().stream())
                .filter(file -> start.dataFiles().contains(file.path()))
                .anyMatch(
                        file -> Arrays.stream(ids).anyMatch(id -> file.layout().columnOf(id) >= 0));
    }

    private void carry(LanceSchema before, LanceSchema after, SchemaStep step) {
        Map<Integer, Fate> fates = step.fates();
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
        for (LanceField column : schema.fields()) {
            meanings.putIfAbsent(new FieldName(FieldName.TABLE, column.name()), new Fate.Kept(column.id()));
            column.forEachField(field -> {
                for (LanceField child : field.isStruct() ? field.children() : List.<LanceField>of()) {
                    meanings.putIfAbsent(new FieldName(field.id(), child.name()), new Fate.Kept(child.id()));
                }
            });
        }
    }
}
