package io.flinklance.source.internal.enumerator;

import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.changes.Change;
import io.flinklance.internal.table.changes.ChangePlanner;
import io.flinklance.internal.table.maintenance.AutoCleanup;
import io.flinklance.internal.table.maintenance.Consumers;
import io.flinklance.maintenance.ConsumerPosition;
import io.flinklance.source.internal.Query;
import io.flinklance.source.internal.ScanSettings;
import io.flinklance.source.internal.Starts;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** All of the enumerator's work on the table. It runs off the coordinator's thread, one call at a time. */
final class Poller implements AutoCloseable {
    /**
     * @param cursor null while the table or the start is not there
     * @param newest the newest version seen, or 0 if there is no table
     */
    record Poll(List<Change> changes, @Nullable PlanPosition cursor, boolean caughtUp, long newest) {}

    private final ScanSettings settings;
    private final TableContext table;
    private final ChangePlanner planner;
    private final AutoCleanup autoCleanup;
    private boolean resumed;
    private long configSeenIn;

    Poller(ScanSettings settings, Query query) {
        this.settings = settings;
        this.table = settings.location().openContext();
        this.planner = new ChangePlanner(table, query.request(settings));
        this.autoCleanup = new AutoCleanup(table.uri(), "consumer '" + settings.consumerId() + "'");
    }

    TableContext table() {
        return table;
    }

    /** @param room how many changes are wanted; with 0 it only looks how far the table has got */
    Poll poll(@Nullable PlanPosition from, boolean awaitedTable, int room) {
        if (from == null && settings.waitForTable() && table.log().newest().isEmpty()) {
            return new Poll(List.of(), null, true, 0);
        }
        PlanPosition cursor = from == null ? start(awaitedTable).orElse(null) : resumed ? from : resume(from);
        if (cursor == null || room == 0) {
            return polled(new Poll(List.of(), cursor, cursor == null, newest()));
        }
        ChangePlanner.Page page = planner.next(cursor, room);
        long newest = page.caughtUp() ? page.next().version() : newest();
        return polled(new Poll(page.changes(), page.next(), page.caughtUp(), newest));
    }

    private Poll polled(Poll poll) {
        resumed = true;
        PlanPosition cursor = poll.cursor();
        if (settings.consumerId() != null && cursor != null && cursor.version() != configSeenIn) {
            // Planning has just read this manifest, so it is cached.
            table.history().tryLoad(table.log().expected(cursor.version())).ifPresent(autoCleanup::check);
            configSeenIn = cursor.version();
        }
        return poll;
    }

    private long newest() {
        return table.log().newest().orElseThrow(table.log()::notFound).version();
    }

    private Optional<PlanPosition> start(boolean awaitedTable) {
        String id = settings.consumerId();
        if (id == null) {
            return Starts.cursorOf(table, planner, settings, awaitedTable);
        }
        Consumers consumers = new Consumers(table);
        Optional<PlanPosition> start = consumers
                .find(id)
                .map(this::cursorAt)
                .or(() -> Starts.cursorOf(table, planner, settings, awaitedTable));
        start.ifPresent(cursor -> consumers.claim(id, cursor.firstVersion(), cursor.isFullScan()));
        return start;
    }

    private PlanPosition cursorAt(ConsumerPosition position) {
        long end = Starts.endOf(table, settings);
        return position.whole()
                ? planner.whole(position.nextVersion(), end)
                : planner.from(position.nextVersion(), end);
    }

    /** A read that ends where the table stood at its start keeps that end; otherwise the options decide again. */
    private PlanPosition resume(PlanPosition restored) {
        boolean keepsEnd = settings.endsAtLatest() && restored.end() != PlanPosition.NO_END;
        return planner.resume(keepsEnd ? restored : restored.withEnd(Starts.endOf(table, settings)));
    }

    @Override
    public void close() {
        table.close();
    }
}
