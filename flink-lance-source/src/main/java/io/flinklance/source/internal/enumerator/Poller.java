package io.flinklance.source.internal.enumerator;

import io.flinklance.LanceException;
import io.flinklance.internal.connector.ChangeFollower;
import io.flinklance.internal.connector.ChangeTask;
import io.flinklance.internal.connector.ConsumerProgress;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.model.ChangeRequest;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.connector.model.ReadPosition;
import io.flinklance.source.internal.ScanSettings;
import io.flinklance.source.internal.Start;
import io.flinklance.source.internal.Starts;
import io.flinklance.table.Snapshot;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks the table for new snapshots and turns them into tasks. It runs off the coordinator's thread, one call at a time. */
final class Poller {
    private static final Logger LOG = LoggerFactory.getLogger(Poller.class);
    private static final int MAX_VERSIONS_PER_POLL = 200;
    /** The first rows of a backlog should not wait behind many large manifests. */
    private static final long MAX_POLL_NANOS = Duration.ofMillis(200).toNanos();

    /**
     * @param next is null while the table or the start is not there
     * @param caughtUp nothing is known to follow for now
     * @param newest the newest version seen, or 0 if there is no table
     */
    record Poll(List<ChangeTask> tasks, @Nullable PlanPosition next, boolean caughtUp, long newest) {}

    private final OpenTable table;
    private final ScanSettings settings;
    private final ChangeFollower follower;
    private final @Nullable ConsumerProgress consumer;
    private boolean resumed;
    private long configSeenIn;

    Poller(OpenTable table, ScanSettings settings, ChangeRequest request, @Nullable ConsumerProgress consumer) {
        this.table = table;
        this.settings = settings;
        this.follower = new ChangeFollower(table, request);
        this.consumer = consumer;
    }

    /** @param maxTasks with 0, the poll only looks how far the table has got */
    Poll poll(@Nullable PlanPosition last, boolean awaitedTable, int maxTasks) {
        if (last == null && settings.waitForTable() && !table.exists()) {
            return new Poll(List.of(), null, true, 0);
        }
        PlanPosition from = last == null ? start(awaitedTable).orElse(null) : resumed ? last : resume(last);
        Poll poll = from == null || maxTasks == 0
                ? new Poll(List.of(), from, from == null, newest())
                : plan(from, maxTasks);
        resumed = true;
        PlanPosition next = poll.next();
        if (consumer != null && next != null && next.version() != configSeenIn) {
            // Planning has just read this manifest, so it is cached.
            consumer.warnOfAutoCleanup(next.version());
            configSeenIn = next.version();
        }
        return poll;
    }

    /** A version that cannot be planned fails a later poll, once the tasks before it have been returned. */
    private Poll plan(PlanPosition from, int maxTasks) {
        if (from.isFinished()) {
            return planned(List.of(), from, true);
        }
        long began = System.nanoTime();
        // The bound is included, which shows that the last version read is still there.
        List<Snapshot> snapshots = table.snapshots().laterThan(from.version(), MAX_VERSIONS_PER_POLL + 1);
        List<ChangeTask> tasks = new ArrayList<>();
        PlanPosition position = from;
        for (Snapshot snapshot : follower.unplanned(from, snapshots)) {
            boolean progressed = !position.equals(from);
            if (progressed && (tasks.size() >= maxTasks || System.nanoTime() - began > MAX_POLL_NANOS)) {
                return planned(tasks, position, false);
            }
            try {
                ChangeFollower.SnapshotTasks more = follower.plan(position, snapshot, maxTasks - tasks.size());
                tasks.addAll(more.tasks());
                position = more.next();
                if (more.schemaChange() != null) {
                    LOG.info(
                            "Version {} of {} changed the schema: {}.",
                            snapshot.version(),
                            settings.location().describe(),
                            more.schemaChange());
                }
            } catch (LanceException e) {
                if (!progressed) {
                    throw e;
                }
                return planned(tasks, position, false);
            }
            if (!position.isBetweenVersions() || position.isFinished()) {
                return planned(tasks, position, position.isFinished());
            }
        }
        return planned(tasks, position, snapshots.size() <= MAX_VERSIONS_PER_POLL);
    }

    private Poll planned(List<ChangeTask> tasks, PlanPosition next, boolean caughtUp) {
        return new Poll(tasks, next, caughtUp, caughtUp ? next.version() : newest());
    }

    private long newest() {
        return table.snapshots().latest().version();
    }

    private Optional<PlanPosition> start(boolean awaitedTable) {
        Optional<ReadPosition> stored = consumer == null ? Optional.empty() : consumer.find();
        boolean oneVersion = settings.start() instanceof Start.OneVersion;
        long end = oneVersion ? PlanPosition.NO_END : Starts.endOf(table, settings);
        return stored.or(() -> Starts.firstOf(table, settings.start(), end, awaitedTable))
                .map(first -> {
                    PlanPosition start = follower.start(first, oneVersion ? first.version() : end);
                    if (consumer != null) {
                        consumer.claim(start.firstUnplanned());
                    }
                    String origin =
                            stored.isPresent() ? ", where consumer '" + settings.consumerId() + "' stopped" : "";
                    LOG.info("Reading {} starts with {}{}.", settings.location().describe(), first, origin);
                    return start;
                });
    }

    /** A read that ends where the table stood at its start keeps that end; otherwise the options decide again. */
    private PlanPosition resume(PlanPosition restored) {
        boolean keepsEnd = settings.endsAtLatest() && restored.end() != PlanPosition.NO_END;
        return follower.resume(keepsEnd ? restored : restored.withEnd(Starts.endOf(table, settings)));
    }
}
