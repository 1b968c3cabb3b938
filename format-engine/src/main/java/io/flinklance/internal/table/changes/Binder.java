package io.flinklance.internal.table.changes;

import static java.util.Objects.requireNonNull;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.connector.model.BoundColumns;
import io.flinklance.internal.connector.model.ColumnChoice;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** Finds named columns for the version where a read starts, though they may have been added or renamed since. */
final class Binder {
    private final TableContext table;
    private final List<BoundColumns.Arrival> arrivals = new ArrayList<>();

    private Binder(TableContext table) {
        this.table = table;
    }

    /**
     * A name means what it means in the last version read; failing that in the newest, or else in the first. A name
     * that has since gone to another column means that one, if its earlier column is declared under its new name.
     */
    static BoundColumns bind(TableContext table, ColumnChoice choice, Manifest start, long lastVersion) {
        if (!(choice instanceof ColumnChoice.Named named)) {
            return new BoundColumns(start.schema(), List.of());
        }
        List<Supplier<Manifest>> anchors = new ArrayList<>(List.of(table::latest, () -> start));
        if (lastVersion == start.version()) {
            anchors.add(0, () -> start);
        } else if (lastVersion != PlanPosition.NO_END && lastVersion > start.version()) {
            table.log()
                    .find(lastVersion)
                    .ifPresent(last -> anchors.add(0, () -> table.history().load(last)));
        }
        return new Binder(table).bind(named, start, anchors);
    }

    private BoundColumns bind(ColumnChoice.Named named, Manifest start, List<Supplier<Manifest>> anchors) {
        Map<String, LanceField> bound = new HashMap<>();
        Map<String, SchemaMismatchException> misfits = new HashMap<>();
        Set<String> reused = anchors.size() > 2
                ? reusedNames(named, anchors.get(0).get(), anchors.get(1).get())
                : Set.of();
        for (int i = 0; i < anchors.size() && bound.size() < named.names().size(); i++) {
            Manifest anchor = anchors.get(i).get();
            List<LanceField> found = new ArrayList<>();
            for (String name : named.names()) {
                try {
                    if (!bound.containsKey(name) && (i == 1 || !reused.contains(name))) {
                        found.add(named.narrow().apply(anchor.schema().requireField(name)));
                    }
                } catch (SchemaMismatchException misfit) {
                    misfits.putIfAbsent(name, misfit);
                }
            }
            traceBack(found, start, anchor).forEach(column -> bound.put(column.name(), column));
        }
        List<LanceField> columns = new ArrayList<>();
        Map<Integer, String> nameById = new HashMap<>();
        for (String name : named.names()) {
            LanceField column = bound.get(name);
            if (column == null) {
                SchemaMismatchException misfit = requireNonNull(misfits.get(name));
                throw new SchemaMismatchException("Cannot read " + table.uri() + ": " + misfit.getMessage(), misfit);
            }
            String other = FieldTrail.isAbsent(column) ? null : nameById.put(column.id(), name);
            if (other != null) {
                throw new SchemaMismatchException("Cannot read " + table.uri() + ": '" + other + "' and '" + name
                        + "' are one column, before and after a rename. Declare only one of the two.");
            }
            columns.add(column);
        }
        return new BoundColumns(FieldTrail.schemaOf(columns, start.schema()), List.copyOf(arrivals));
    }

    /** The names that must take their meaning from the newest version, or two names would mean one column. */
    private Set<String> reusedNames(ColumnChoice.Named named, Manifest last, Manifest newest) {
        Set<String> reused = new HashSet<>();
        if (named.names().stream()
                .flatMap(name -> last.schema().field(name).stream())
                .allMatch(column -> isAlike(column.withChildren(List.of()), newest.schema(), last.schema()))) {
            return reused;
        }
        Set<String> declared = new HashSet<>(named.declared());
        Deque<String> ofNewest = new ArrayDeque<>(named.declared());
        ofNewest.removeIf(
                name -> last.schema().indexOf(name) >= 0 || newest.schema().indexOf(name) < 0);
        while (!ofNewest.isEmpty()) {
            earlierName(newest.schema().requireField(ofNewest.remove()), last, newest)
                    .filter(name -> declared.contains(name) && newest.schema().indexOf(name) >= 0)
                    .ifPresent(name -> {
                        if (reused.add(name)) {
                            ofNewest.add(name);
                        }
                    });
        }
        return reused;
    }

    private Optional<String> earlierName(LanceField column, Manifest older, Manifest newer) {
        try {
            // Another binder keeps the arrivals of columns that may not be read.
            LanceField was = new Binder(table)
                    .traceBack(List.of(column.withChildren(List.of())), older, newer)
                    .get(0);
            return older.schema().fieldById(was.id()).map(LanceField::name);
        } catch (SchemaMismatchException retyped) {
            return Optional.empty();
        }
    }

    /** Halves the range until it finds the steps that touched the columns, so a long history costs few manifests. */
    private List<LanceField> traceBack(List<LanceField> columns, Manifest older, Manifest newer) {
        if (newer.version() <= older.version()
                || columns.stream().allMatch(column -> isAlike(column, older.schema(), newer.schema()))) {
            return columns;
        }
        Optional<Manifest> middle = between(older.version(), newer.version());
        if (middle.isPresent()) {
            return traceBack(traceBack(columns, middle.get(), newer), older, middle.get());
        }
        List<LanceField> earlier = FieldTrail.backward(new Step(table, older, newer), columns);
        for (int i = 0; i < columns.size(); i++) {
            noteArrivals(earlier.get(i), columns.get(i), newer.version());
        }
        return earlier;
    }

    private static boolean isAlike(LanceField field, LanceSchema older, LanceSchema newer) {
        if (FieldTrail.isAbsent(field)) {
            return true;
        }
        LanceField now = newer.fieldById(field.id()).orElseThrow();
        return older.fieldById(field.id())
                        .filter(was ->
                                was.name().equals(now.name()) && was.type().equals(now.type()))
                        .isPresent()
                && field.children().stream().allMatch(child -> isAlike(child, older, newer));
    }

    private Optional<Manifest> between(long older, long newer) {
        long half = older + (newer - older + 1) / 2;
        return table.log().rising(half, newer, 1).stream()
                .findFirst()
                .or(() -> table.log().falling(half, 1).stream()
                        .filter(at -> at.version() > older)
                        .findFirst())
                .map(table.history()::load);
    }

    private void noteArrivals(LanceField before, LanceField after, long version) {
        List<LanceField> was = new ArrayList<>();
        before.forEachField(was::add);
        int[] ids = after.allIds();
        // Children first, since an arrival does not look inside the field that it names.
        for (int position = ids.length - 1; position >= 0; position--) {
            if (FieldTrail.isAbsent(was.get(position)) && was.get(position).id() != ids[position]) {
                arrivals.add(new BoundColumns.Arrival(version, after.name(), position, ids[position]));
            }
        }
    }

    /** The binding in the step's newer version. */
    static BoundColumns follow(BoundColumns bound, Step step) {
        LanceSchema columns = bound.columns();
        if (step.before.schema().equals(step.after.schema())) {
            return bound;
        }
        long version = step.after.version();
        List<LanceField> followed = new ArrayList<>(FieldTrail.forward(step, columns.fields()));
        for (BoundColumns.Arrival arrival : bound.arrivals()) {
            if (arrival.version() <= version) {
                int at = columns.indexOf(arrival.column());
                followed.set(at, arrive(followed.get(at), arrival, new AtomicInteger(), step));
            }
        }
        return followed.equals(columns.fields())
                ? bound
                : new BoundColumns(
                        columns.withFields(followed),
                        bound.arrivals().stream()
                                .filter(arrival -> arrival.version() > version)
                                .toList());
    }

    private static LanceField arrive(
            LanceField field, BoundColumns.Arrival arrival, AtomicInteger position, Step step) {
        if (position.getAndIncrement() != arrival.position()) {
            return field.withChildren(field.children().stream()
                    .map(child -> arrive(child, arrival, position, step))
                    .toList());
        }
        Optional<LanceField> stored = step.after.schema().fieldById(arrival.fieldId());
        if (stored.isEmpty() || !stored.get().type().equals(field.type())) {
            throw new SchemaMismatchException(step.describe() + " lost the column '" + arrival.column()
                    + "', which is being read. Leave it out of the query and restore the job.");
        }
        return field.withId(arrival.fieldId());
    }
}
