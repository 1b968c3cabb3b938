package io.flinklance.internal.table.changes;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Carries projected columns from one side of a step to the other. Their names, order and types stay; only the ids move.
 * A field that a version lacks has an id that no file holds, so it reads as null.
 */
final class FieldTrail {
    private static final int FIRST_ABSENT_ID = 1 << 30;

    private enum Direction {
        FORWARD,
        BACKWARD,
        BACKWARD_LENIENT
    }

    private final Step step;
    private final Direction direction;
    private final LanceSchema from;
    private final LanceSchema to;

    private FieldTrail(Step step, Direction direction) {
        this.step = step;
        this.direction = direction;
        this.from = (direction == Direction.FORWARD ? step.before : step.after).schema();
        this.to = (direction == Direction.FORWARD ? step.after : step.before).schema();
    }

    /** Fails on a field that was dropped or retyped. */
    static List<LanceField> forward(Step step, List<LanceField> columns) {
        return new FieldTrail(step, Direction.FORWARD).carry(columns);
    }

    /** A field that the step added becomes absent. Fails on one that it retyped. */
    static List<LanceField> backward(Step step, List<LanceField> columns) {
        return new FieldTrail(step, Direction.BACKWARD).carry(columns);
    }

    /** As {@link #backward}, with a retyped field taken for a new one. */
    static List<LanceField> backwardLeniently(Step step, List<LanceField> columns) {
        return new FieldTrail(step, Direction.BACKWARD_LENIENT).carry(columns);
    }

    static boolean isAbsent(LanceField field) {
        return field.id() >= FIRST_ABSENT_ID;
    }

    /** Gives the absent fields ids of their own, as a schema requires. */
    static LanceSchema schemaOf(List<LanceField> columns, LanceSchema metadataOf) {
        AtomicInteger next = new AtomicInteger(FIRST_ABSENT_ID);
        return metadataOf.withFields(
                columns.stream().map(column -> numberAbsent(column, next)).toList());
    }

    private static LanceField numberAbsent(LanceField field, AtomicInteger next) {
        return (isAbsent(field) ? field.withId(next.getAndIncrement()) : field)
                .withChildren(field.children().stream()
                        .map(child -> numberAbsent(child, next))
                        .toList());
    }

    private List<LanceField> carry(List<LanceField> columns) {
        return columns.stream()
                .map(column -> carry(column, null, column.name()))
                .toList();
    }

    private LanceField carry(LanceField field, @Nullable LanceField newParent, String path) {
        LanceField old = from.fieldById(field.id()).orElse(null);
        if (old == null) {
            return field;
        }
        Optional<LanceField> namesake = newParent == null ? to.field(old.name()) : childLike(newParent, old);
        LanceField found = to.fieldById(old.id())
                .filter(same -> isSameField(old, same, newParent))
                .or(() -> step.isEdit() ? Optional.empty() : namesake)
                .orElse(null);
        LanceField typed = found != null ? found : namesake.orElse(old);
        if (!typed.type().equals(old.type())) {
            if (direction == Direction.BACKWARD_LENIENT) {
                return absent(field);
            }
            throw retyped(path, old, typed);
        }
        if (found == null) {
            if (direction == Direction.FORWARD) {
                throw new SchemaMismatchException(step.describe() + " dropped the column '" + path
                        + "', which is being read. Leave it out of the query and restore the job.");
            }
            return absent(field);
        }
        return field.withId(found.id())
                .withNullable(field.nullable() || found.nullable())
                .withMetadata(found.metadata())
                .withChildren(field.children().stream()
                        .map(child -> carry(child, found, path + "." + child.name()))
                        .toList());
    }

    /** Writers name the item of a list as they like. */
    private static Optional<LanceField> childLike(LanceField parent, LanceField child) {
        return parent.isStruct()
                ? parent.child(child.name())
                : parent.children().stream().findFirst();
    }

    /** Stock Lance gives the ids of dropped columns to new ones, and starts them again at an overwrite. */
    private boolean isSameField(LanceField old, LanceField sameId, @Nullable LanceField newParent) {
        Optional<LanceField> sibling = newParent == null ? to.field(sameId.name()) : newParent.child(sameId.name());
        return sibling.filter(field -> field.id() == old.id()).isPresent()
                && (old.name().equals(sameId.name()) || step.neverReusesIds() || step.isEdit() || keepsAFile(old));
    }

    private boolean keepsAFile(LanceField field) {
        Set<Integer> ids = Arrays.stream(field.allIds()).boxed().collect(Collectors.toSet());
        Set<String> paths = pathsHolding(step.before, ids).collect(Collectors.toSet());
        return pathsHolding(step.after, ids).anyMatch(paths::contains);
    }

    private static Stream<String> pathsHolding(Manifest manifest, Set<Integer> ids) {
        return manifest.fragments().stream()
                .flatMap(fragment -> fragment.rootFiles().stream())
                .filter(file -> file.layout().holdsAny(ids::contains))
                .map(DataFile::path);
    }

    private static LanceField absent(LanceField field) {
        return field.withNewIds(() -> FIRST_ABSENT_ID).withNullable(true);
    }

    private SchemaMismatchException retyped(String path, LanceField old, LanceField other) {
        boolean forward = direction == Direction.FORWARD;
        return new SchemaMismatchException(step.describe() + " changed the type of the column '" + path + "' from "
                + (forward ? old : other).describeType() + " to " + (forward ? other : old).describeType()
                + ". Leave the column out, or read the versions on each side of that one with their own type.");
    }
}
