package io.flinklance.internal.table.changes;

import io.flinklance.LanceException;
import io.flinklance.SchemaMismatchException;
import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.connector.model.BoundColumns;
import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.internal.connector.model.ChangeRequest;
import io.flinklance.internal.connector.model.ColumnChoice;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.lineage.TableMark;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.SystemIndices;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a table's versions into changes, a bounded page at a time. For one thread. */
public final class ChangePlanner {
    private static final int MAX_VERSIONS_PER_PAGE = 200;

    /** Keeps the first rows of a backlog from waiting behind many large manifests. */
    private static final long MAX_PAGE_NANOS = Duration.ofMillis(200).toNanos();

    /** @param caughtUp nothing is known to follow for now */
    public record Page(List<Change> changes, PlanPosition next, boolean caughtUp) {}

    private record Planned(long base, long target, StepPlan plan, Manifest manifest, BoundColumns binding) {}

    private final TableContext table;
    private final ChangeRequest request;

    /** The version that the last page ended within, so that it is compared only once. */
    private @Nullable Planned unfinished;

    public ChangePlanner(TableContext table, ChangeRequest request) {
        this.table = table;
        this.request = request;
    }

    /** Starts with every row of the version. */
    public PlanPosition whole(long version, long end) {
        return at(table.manifest(version), end).within(version, 0);
    }

    /** Starts with the changes that the version made. */
    public PlanPosition from(long version, long end) {
        if (version == 1) {
            return whole(version, end);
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
        BoundColumns binding = Binder.bind(table, request.columns(), manifest, end);
        if (request.columns() instanceof ColumnChoice.Evolving
                && !manifest.schema().names().containsAll(request.key())) {
            requireKeyArrives(end);
        }
        return new PlanPosition(manifest.version(), manifest.timestamp().toEpochMilli(), binding, 0, 0, end);
    }

    /** Columns that follow the schema may get their key after the first version. A misspelt one never comes. */
    private void requireKeyArrives(long end) {
        Manifest last = table.log().find(end).map(table.history()::load).orElseGet(table::latest);
        if (!last.schema().names().containsAll(request.key())) {
            throw new SchemaMismatchException("The primary key " + request.key() + " is not among the columns "
                    + last.schema().names() + " of " + table.uri() + ". Correct its names.");
        }
    }

    /** A restored cursor, with its columns bound anew if the request has changed. */
    public PlanPosition resume(PlanPosition cursor) {
        if (cursor.isFinished() || request.columns().isMetBy(cursor.binding().columns())) {
            return cursor;
        }
        return at(load(cursor), cursor.end()).within(cursor.partialVersion(), cursor.offset());
    }

    /** About {@code maxChanges} at most. A version that cannot be planned fails once those before it are returned. */
    public Page next(PlanPosition start, int maxChanges) {
        if (start.isFinished()) {
            return new Page(List.of(), start, true);
        }
        long began = System.nanoTime();
        List<ManifestLocation> versions = table.log().rising(start.version(), Long.MAX_VALUE, MAX_VERSIONS_PER_PAGE + 1);
        if (versions.isEmpty()
                || new TableMark(start.version(), start.timeMillis(), null).isContradictedIn(table)) {
            throw replaced(table, start.version());
        }
        if (versions.get(0).version() != start.version()) {
            throw expired(start.version());
        }
        List<Change> changes = new ArrayList<>();
        PlanPosition cursor = start;
        for (ManifestLocation location : versions.subList(start.isFullScan() ? 0 : 1, versions.size())) {
            boolean progressed = !cursor.equals(start);
            if (progressed && (changes.size() >= maxChanges || System.nanoTime() - began > MAX_PAGE_NANOS)) {
                return new Page(changes, cursor, false);
            }
            int before = changes.size();
            try {
                cursor = take(plan(cursor, location), cursor, changes, maxChanges);
            } catch (LanceException e) {
                if (!progressed) {
                    throw e;
                }
                return new Page(changes.subList(0, before), cursor, false);
            }
            if (!cursor.isBetweenVersions() || cursor.isFinished()) {
                return new Page(changes, cursor, cursor.isFinished());
            }
        }
        return new Page(changes, cursor, versions.size() <= MAX_VERSIONS_PER_PAGE);
    }

    private Planned plan(PlanPosition cursor, ManifestLocation location) {
        long target = location.version();
        if (target > cursor.end() || (!cursor.isBetweenVersions() && target != cursor.partialVersion())) {
            throw expired(cursor.isBetweenVersions() ? cursor.end() : Math.min(cursor.partialVersion(), cursor.end()));
        }
        Planned known = unfinished;
        if (known != null && cursor.offset() > 0 && known.base() == cursor.version() && known.target() == target) {
            return known;
        }
        Manifest base = load(cursor);
        SystemIndices.requireNoLoggedRows(base, table.uri());
        BoundColumns binding = cursor.binding();
        if (cursor.isFullScan()) {
            return new Planned(
                    target, target, StepPlan.ofWhole(table, request, base, binding.columns()), base, binding);
        }
        Step step = new Step(table, base, table.history().load(location));
        SystemIndices.requireNoLoggedRows(step.after, table.uri());
        LanceSchema was = binding.columns();
        if (request.columns() instanceof ColumnChoice.Named) {
            binding = Binder.follow(binding, step);
        } else if (!was.equals(step.after.schema())) {
            LanceSchema all = step.after.schema();
            binding = new BoundColumns(all, List.of());
            was = FieldTrail.schemaOf(FieldTrail.backwardLeniently(step, all.fields()), all);
            requireKeyIsKept(step, was);
        }
        StepPlan plan = StepPlan.of(table, request, step, was, binding.columns(), cursor.offset() > 0);
        return new Planned(base.version(), target, plan, step.after, binding);
    }

    /** The older rows would be retracted with a null key, which removes nothing downstream. */
    private void requireKeyIsKept(Step step, LanceSchema was) {
        for (String column : request.mode() == ChangeMode.FULL ? request.key() : List.<String>of()) {
            if (step.before.schema().indexOf(column) >= 0
                    && was.field(column).filter(FieldTrail::isAbsent).isPresent()) {
                throw new SchemaMismatchException(step.describe() + " retyped or replaced the key column '" + column
                        + "', so older rows cannot be retracted. Start again without state, with a full scan.");
            }
        }
    }

    private PlanPosition take(Planned planned, PlanPosition cursor, List<Change> changes, int maxChanges) {
        StepPlan plan = planned.plan();
        for (StepPlan.Ranked ranked = plan.at(cursor.offset()); ranked != null; ) {
            changes.add(ranked.change());
            long rank = ranked.nextRank();
            if (rank != 0 && changes.size() >= maxChanges && !plan.isIndivisible()) {
                unfinished = planned;
                return cursor.within(planned.target(), rank);
            }
            ranked = rank == 0 ? null : plan.at(rank);
        }
        unfinished = null;
        return new PlanPosition(
                planned.target(), planned.manifest().timestamp().toEpochMilli(), planned.binding(), 0, 0, cursor.end());
    }

    private Manifest load(PlanPosition cursor) {
        Manifest manifest = table.history()
                .tryLoad(table.log().expected(cursor.version()))
                .orElseThrow(() -> expired(cursor.version()));
        if (manifest.timestamp().toEpochMilli() != cursor.timeMillis()) {
            throw replaced(table, cursor.version());
        }
        return manifest;
    }

    static VersionNotFoundException replaced(TableContext table, long version) {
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
