package io.flinklance.internal.table.changes;

import io.flinklance.SchemaMismatchException;
import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.connector.model.BoundColumns;
import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.internal.connector.model.ChangeRequest;
import io.flinklance.internal.connector.model.ColumnChoice;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.lineage.ColumnFinder;
import io.flinklance.internal.table.lineage.FollowedColumns;
import io.flinklance.internal.table.lineage.TableMark;
import io.flinklance.internal.table.lineage.Transition;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.SystemIndices;
import io.flinklance.table.Snapshot;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a table's snapshots into changes, a bounded number at a time. Only one thread at a time may use it. */
public final class ChangePlanner {
    /**
     * @param next lies inside the version if the changes do not cover it all
     * @param schemaChange says what the version did to the table's columns, and comes with its first changes only
     */
    public record PlannedChanges(
            List<Change> changes,
            PlanPosition next,
            @Nullable String schemaChange) {}

    private record Comparison(Manifest base, Manifest target, VersionPlan plan, BoundColumns binding) {}

    private final TableContext table;
    private final ChangeRequest request;

    /** The version inside which planning last stopped is kept, so that it is compared only once. */
    private @Nullable Comparison unfinished;

    public ChangePlanner(TableContext table, ChangeRequest request) {
        this.table = table;
        this.request = request;
    }

    /** Starts with every row of the version. */
    public PlanPosition fullScan(long version, long end) {
        return at(table.manifest(version), end).within(version, 0);
    }

    /** Starts with the changes that the version made. */
    public PlanPosition from(long version, long end) {
        if (version == 1) {
            return fullScan(version, end);
        }
        if (table.log().find(version - 1).isEmpty()) {
            VersionNotFoundException missing = table.log().missing(version - 1);
            throw new VersionNotFoundException(
                    "The changes of version " + version + " cannot be read without the version before it. "
                            + missing.getMessage() + " Start after one of those, or with a full scan.",
                    missing);
        }
        return at(table.manifest(version - 1), end);
    }

    private PlanPosition at(Manifest manifest, long end) {
        SystemIndices.requireNoLoggedRows(manifest, table.uri());
        BoundColumns binding = ColumnFinder.bind(table, request.columns(), manifest, end);
        if (request.columns() instanceof ColumnChoice.Evolving
                && !manifest.schema().names().containsAll(request.key())) {
            requireKeyArrives(end);
        }
        return after(manifest, binding, end);
    }

    /** Columns that follow the schema may get their key after the first version. A misspelt one never comes. */
    private void requireKeyArrives(long end) {
        Manifest last = table.log().find(end).map(table.history()::load).orElseGet(table::latest);
        if (!last.schema().names().containsAll(request.key())) {
            throw new SchemaMismatchException("The primary key " + request.key() + " is not among the columns "
                    + last.schema().names() + " of " + table.uri() + ". Correct its names.");
        }
    }

    /** Finds the columns of a restored position anew if the request has changed. */
    public PlanPosition resume(PlanPosition position) {
        if (position.isFinished()
                || request.columns().isMetBy(position.binding().columns())) {
            return position;
        }
        return at(load(position), position.end()).within(position.partialVersion(), position.offset());
    }

    /** Picks the snapshots to plan from those at or after the position's version, which must still be among them. */
    public List<Snapshot> unplanned(PlanPosition start, List<Snapshot> found) {
        if (found.isEmpty() || new TableMark(start.version(), start.timeMillis(), null).isContradictedIn(table)) {
            throw replaced(table, start.version());
        }
        if (found.get(0).version() != start.version()) {
            throw expired(start.version());
        }
        return found.subList(start.isFullScan() ? 0 : 1, found.size());
    }

    /** Plans about {@code maxChanges} changes at most of the first snapshot that the position leaves unplanned. */
    public PlannedChanges plan(PlanPosition position, Snapshot snapshot, int maxChanges) {
        Comparison compared = compare(position, snapshot.version());
        Manifest target = compared.target();
        String schemaChange =
                position.offset() > 0 ? null : describeChange(compared.base().schema(), target.schema());
        VersionPlan plan = compared.plan();
        List<Change> changes = new ArrayList<>();
        for (VersionPlan.Piece piece = plan.at(position.offset()); piece != null; ) {
            changes.add(piece.change());
            long offset = piece.nextOffset();
            if (offset != 0 && changes.size() >= maxChanges && !plan.isIndivisible()) {
                unfinished = compared;
                return new PlannedChanges(changes, position.within(target.version(), offset), schemaChange);
            }
            piece = offset == 0 ? null : plan.at(offset);
        }
        unfinished = null;
        return new PlannedChanges(changes, after(target, compared.binding(), position.end()), schemaChange);
    }

    private static PlanPosition after(Manifest manifest, BoundColumns binding, long end) {
        return new PlanPosition(manifest.version(), manifest.timestamp().toEpochMilli(), binding, 0, 0, end);
    }

    private static @Nullable String describeChange(LanceSchema before, LanceSchema after) {
        return before.fields().equals(after.fields())
                ? null
                : "new or altered columns " + differing(after, before) + ", former ones " + differing(before, after);
    }

    private static List<String> differing(LanceSchema schema, LanceSchema other) {
        return schema.fields().stream()
                .filter(column ->
                        other.field(column.name()).filter(column::equals).isEmpty())
                .map(LanceField::name)
                .toList();
    }

    private Comparison compare(PlanPosition position, long target) {
        if (target > position.end() || (!position.isBetweenVersions() && target != position.partialVersion())) {
            throw expired(
                    position.isBetweenVersions()
                            ? position.end()
                            : Math.min(position.partialVersion(), position.end()));
        }
        Comparison known = unfinished;
        if (known != null
                && position.offset() > 0
                && known.base().version() == position.version()
                && known.target().version() == target) {
            return known;
        }
        Manifest base = load(position);
        SystemIndices.requireNoLoggedRows(base, table.uri());
        BoundColumns binding = position.binding();
        if (position.isFullScan()) {
            return new Comparison(base, base, VersionPlan.ofFullScan(table, request, base, binding.columns()), binding);
        }
        Transition transition = new Transition(table, base, table.manifest(target));
        SystemIndices.requireNoLoggedRows(transition.after(), table.uri());
        LanceSchema was = binding.columns();
        if (request.columns() instanceof ColumnChoice.Named) {
            binding = FollowedColumns.forward(transition, binding);
        } else if (!was.equals(transition.after().schema())) {
            LanceSchema all = transition.after().schema();
            binding = new BoundColumns(all, List.of());
            was = FollowedColumns.allBefore(transition);
            requireKeyIsKept(transition, was);
        }
        VersionPlan plan = VersionPlan.of(table, request, transition, was, binding.columns(), position.offset() > 0);
        return new Comparison(base, transition.after(), plan, binding);
    }

    /** The older rows would be retracted with a null key, which removes nothing downstream. */
    private void requireKeyIsKept(Transition transition, LanceSchema was) {
        for (String column : request.mode() == ChangeMode.FULL ? request.key() : List.<String>of()) {
            if (transition.before().schema().indexOf(column) >= 0
                    && was.field(column).filter(FollowedColumns::isAbsent).isPresent()) {
                throw new SchemaMismatchException(
                        transition.describe() + " retyped or replaced the key column '" + column
                                + "', so older rows cannot be retracted. Start again without state, with a full scan.");
            }
        }
    }

    private Manifest load(PlanPosition position) {
        Manifest manifest = table.history()
                .tryLoad(table.log().expected(position.version()))
                .orElseThrow(() -> expired(position.version()));
        if (manifest.timestamp().toEpochMilli() != position.timeMillis()) {
            throw replaced(table, position.version());
        }
        return manifest;
    }

    public static VersionNotFoundException replaced(TableContext table, long version) {
        return new VersionNotFoundException("Version " + version + " of " + table.uri()
                + " is not the one that was read: the table was replaced. Start again without state.");
    }

    private VersionNotFoundException expired(long version) {
        VersionNotFoundException missing = table.log().missing(version);
        return new VersionNotFoundException(
                "Reading cannot go on without version " + version + ". " + missing.getMessage()
                        + " Start again without state, after one of those or with a full scan, and set "
                        + request.settingNames().consumer() + " or keep versions for longer.",
                missing);
    }
}
