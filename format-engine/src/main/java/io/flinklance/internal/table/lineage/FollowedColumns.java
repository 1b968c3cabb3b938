package io.flinklance.internal.table.lineage;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.connector.model.BoundColumns;
import io.flinklance.internal.connector.model.Fate;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Carries a reader's columns from one side of a transition to the other. Their names, order and types stay, and only
 * their ids move. A field that a version lacks is absent: it has an id that no file holds, so it reads as null.
 */
public final class FollowedColumns {
    private static final int FIRST_ABSENT_ID = 1 << 30;

    private final SchemaTransition transition;
    private final boolean backward;
    private final boolean retypedIsAbsent;
    private final LanceSchema from;
    private final LanceSchema to;

    private FollowedColumns(SchemaTransition transition, boolean backward, boolean retypedIsAbsent) {
        this.transition = transition;
        this.backward = backward;
        this.retypedIsAbsent = retypedIsAbsent;
        this.from = (backward ? transition.newer : transition.older).schema();
        this.to = (backward ? transition.older : transition.newer).schema();
    }

    /** Returns the columns in the newer version. It fails on a field that was dropped or retyped. */
    public static BoundColumns forward(Transition transition, BoundColumns bound) {
        if (transition.before().schema().equals(transition.after().schema())) {
            return bound;
        }
        LanceSchema columns = bound.columns();
        FollowedColumns follower = new FollowedColumns(transition.ofSchemas(), false, false);
        List<LanceField> followed = new ArrayList<>(follower.carry(columns.fields()));
        List<BoundColumns.Arrival> later = new ArrayList<>();
        for (BoundColumns.Arrival arrival : bound.arrivals()) {
            if (arrival.version() > transition.after().version()) {
                later.add(arrival);
            } else {
                int at = columns.indexOf(arrival.column());
                followed.set(at, follower.arrive(followed.get(at), arrival, new AtomicInteger()));
            }
        }
        return followed.equals(columns.fields())
                ? bound
                : new BoundColumns(columns.withFields(followed), List.copyOf(later));
    }

    /** Returns all columns of the newer version as the older one has them. New and retyped fields are absent. */
    public static LanceSchema allBefore(Transition transition) {
        LanceSchema all = transition.after().schema();
        return schemaOf(new FollowedColumns(transition.ofSchemas(), true, true).carry(all.fields()), all);
    }

    /** Returns the columns in the older version, where a new field is absent. It fails on one that was retyped. */
    static List<LanceField> backward(SchemaTransition transition, List<LanceField> columns) {
        return new FollowedColumns(transition, true, false).carry(columns);
    }

    public static boolean isAbsent(LanceField field) {
        return field.id() >= FIRST_ABSENT_ID;
    }

    /** Gives the absent fields ids of their own, as a schema requires. */
    static LanceSchema schemaOf(List<LanceField> columns, LanceSchema metadataOf) {
        return metadataOf.withFields(numberAbsent(columns, new AtomicInteger(FIRST_ABSENT_ID)));
    }

    private static List<LanceField> numberAbsent(List<LanceField> fields, AtomicInteger next) {
        return fields.stream()
                .map(field -> (isAbsent(field) ? field.withId(next.getAndIncrement()) : field)
                        .withChildren(numberAbsent(field.children(), next)))
                .toList();
    }

    private List<LanceField> carry(List<LanceField> columns) {
        return columns.stream()
                .map(column -> carry(column, null, null, column.name()))
                .toList();
    }

    private LanceField carry(
            LanceField field, @Nullable LanceField parent, @Nullable LanceField otherParent, String path) {
        LanceField stored = from.fieldById(field.id()).orElse(null);
        if (stored == null) {
            return field;
        }
        Optional<LanceField> namesake = SchemaTransition.named(stored.name(), otherParent, to);
        // Across an edit, only the id identifies a field. Where the history cannot tell, a reader goes by the name,
        // as it does across an overwrite.
        Optional<LanceField> found = transition.fateOf(stored, parent, otherParent, backward) instanceof Fate.Kept kept
                ? to.fieldById(kept.fieldId())
                        .filter(same -> same.id() == stored.id()
                                || !transition.recordedEffect().isEdit())
                : namesake.filter(unused -> transition.recordedEffect() == CommitEffect.UNKNOWN);
        LanceField other = found.or(() -> namesake).orElse(stored);
        if (!other.type().equals(stored.type()) && !retypedIsAbsent) {
            throw new SchemaMismatchException(transition.describe() + " changed the type of the column '" + path
                    + "' from " + (backward ? other : stored).describeType() + " to "
                    + (backward ? stored : other).describeType()
                    + ". Leave the column out, or read the versions on each side of that one with their own type.");
        }
        if (found.isEmpty() && !backward) {
            throw cannotRead("dropped", path);
        }
        if (found.isEmpty() || !other.type().equals(stored.type())) {
            return absent(field);
        }
        List<LanceField> children = field.children().stream()
                .map(child -> carry(child, stored, other, path + "." + child.name()))
                .toList();
        // A list or a map cannot be read without its items.
        return retypedIsAbsent && !field.isStruct() && children.stream().anyMatch(FollowedColumns::isAbsent)
                ? absent(field)
                : field.withId(other.id())
                        .withNullable(field.nullable() || other.nullable())
                        .withMetadata(other.metadata())
                        .withChildren(children);
    }

    private static LanceField absent(LanceField field) {
        return field.withNewIds(() -> FIRST_ABSENT_ID).withNullable(true);
    }

    private LanceField arrive(LanceField field, BoundColumns.Arrival arrival, AtomicInteger position) {
        if (position.getAndIncrement() != arrival.position()) {
            return field.withChildren(field.children().stream()
                    .map(child -> arrive(child, arrival, position))
                    .toList());
        }
        return to.fieldById(arrival.fieldId())
                .filter(stored -> stored.type().equals(field.type()))
                .map(stored -> field.withId(stored.id()))
                .orElseThrow(() -> cannotRead("lost", arrival.column()));
    }

    private SchemaMismatchException cannotRead(String verb, String path) {
        return new SchemaMismatchException(transition.describe() + " " + verb + " the column '" + path
                + "', which is being read. Leave it out of the query and restore the job.");
    }
}
