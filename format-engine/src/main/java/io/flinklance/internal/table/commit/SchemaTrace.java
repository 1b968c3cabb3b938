package io.flinklance.internal.table.commit;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.lineage.RestoredIds;
import io.flinklance.internal.table.lineage.SchemaStep;
import io.flinklance.internal.table.log.SchemaRuns;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.FileLayout;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows the fields of written files from the version that their writer saw to the newest. */
final class SchemaTrace {
    private final TableContext table;
    /** The written fields that are still followed, by written id, as the last schema seen has them. */
    private final Map<Integer, LanceField> followed = new HashMap<>();

    private final Map<Integer, Integer> outcome = new HashMap<>();

    private SchemaTrace(TableContext table) {
        this.table = table;
    }

    /**
     * Each written id's id in {@code newest}, or {@link FileLayout#UNUSED} if its field was dropped.
     * An id that is left out is to be matched by name.
     */
    static Map<Integer, Integer> follow(TableContext table, WriteSchema written, Manifest newest) {
        SchemaTrace trace = new SchemaTrace(table);
        for (LanceField column : written.schema().fields()) {
            column.forEachField(field -> {
                if (field.id() < written.firstNewId()) {
                    trace.followed.put(field.id(), field);
                }
            });
        }
        trace.walk(written.version(), newest);
        trace.followed.forEach((writtenId, field) -> trace.outcome.put(writtenId, field.id()));
        return trace.outcome;
    }

    private void walk(long from, Manifest newest) {
        if (from > newest.version()) {
            throw new SchemaMismatchException("Rows were written for version " + from + " of " + table.uri()
                    + ", whose newest version is " + newest.version() + ": the table was replaced. Write them again.");
        }
        ColumnGroups groups = newest.groups();
        if (groups != null
                && groups.stableIdsSince() <= from
                && followed.values().stream()
                        .allMatch(field -> newest.schema().fieldById(field.id()).isPresent())) {
            return;
        }
        SchemaRuns runs = table.history().schemas();
        long reached = from;
        LanceSchema reachedSchema =
                runs.covering(from).map(SchemaRuns.Run::schema).orElse(null);
        while (reached < newest.version() && !followed.isEmpty()) {
            long version = reached + 1;
            SchemaRuns.Run run = runs.covering(version).orElse(null);
            if (run == null) {
                Manifest next = nextKept(reached, newest);
                run = new SchemaRuns.Run(next.version(), next.version(), next.schema());
                version = next.version();
            }
            if (!run.schema().equals(reachedSchema)) {
                step(reached, version, reachedSchema, run.schema(), newest);
            }
            reached = Math.min(run.last(), newest.version());
            reachedSchema = run.schema();
        }
    }

    private Manifest nextKept(long after, Manifest newest) {
        return table.history()
                .tryLoad(table.log().expected(after + 1))
                .or(() -> table.log().rising(after + 1, newest.version(), 1).stream()
                        .findFirst()
                        .flatMap(table.history()::tryLoad))
                .orElse(newest);
    }

    private void step(long from, long to, @Nullable LanceSchema before, LanceSchema schema, Manifest newest) {
        List<Integer> changed = followed.keySet().stream()
                .filter(id -> !SchemaStep.isUnchangedIn(schema, Objects.requireNonNull(followed.get(id))))
                .toList();
        if (changed.isEmpty()) {
            return;
        }
        SchemaStep.Kind kind = SchemaStep.kindOf(table, from, to, newest);
        if (kind == SchemaStep.Kind.UNKNOWN) {
            throw new SchemaMismatchException(
                    "Column '"
                            + Objects.requireNonNull(followed.get(changed.get(0)))
                                    .name() + "' of "
                            + table.uri() + " changed between versions " + from + " and " + to
                            + ", and the history that tells how has expired. Rows written before cannot be placed; write them again.");
        }
        if (kind == SchemaStep.Kind.OVERWRITE) {
            followed.clear();
            return;
        }
        if (kind == SchemaStep.Kind.RESTORE) {
            Set<Integer> kept = RestoredIds.keptBy(table, to);
            followed.values().removeIf(field -> !kept.contains(field.id()));
            followed.replaceAll((id, field) -> schema.fieldById(field.id()).orElseThrow());
            return;
        }
        for (int writtenId : changed) {
            LanceField field = Objects.requireNonNull(followed.remove(writtenId));
            Optional<LanceField> sameId = schema.fieldById(field.id());
            if (sameId.isPresent()) {
                followed.put(writtenId, sameId.get());
            } else if (kind == SchemaStep.Kind.EDIT) {
                outcome.put(writtenId, FileLayout.UNUSED);
            } else if (fields(schema).noneMatch(other -> other.name().equals(field.name()))) {
                // A cast makes a new field. If that has the old name, matching by name reports the types.
                if (fields(schema)
                        .anyMatch(other ->
                                before == null || before.fieldById(other.id()).isEmpty())) {
                    throw new SchemaMismatchException("Version " + to + " of " + table.uri() + " replaced column '"
                            + field.name() + "' with one of another name, as a cast with a rename does. Rows written"
                            + " before cannot be placed; write them again.");
                }
                outcome.put(writtenId, FileLayout.UNUSED);
            }
        }
    }

    private static Stream<LanceField> fields(LanceSchema schema) {
        Stream.Builder<LanceField> all = Stream.builder();
        schema.fields().forEach(column -> column.forEachField(all));
        return all.build();
    }
}
