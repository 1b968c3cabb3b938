package io.flinklance.internal.table.maintenance;

import io.flinklance.CommitConflictException;
import io.flinklance.LanceException;
import io.flinklance.StorageException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.maintenance.compact.InJobCompactor;
import io.flinklance.maintenance.CompactionResult;
import io.flinklance.maintenance.ExpiryResult;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compacts, expires and publishes a table beside the job that writes it. A failure is logged and counted, and the work
 * is tried again later, since the job's rows are safe without it. Only a view that can never be written fails the job.
 */
public final class BackgroundMaintenance implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BackgroundMaintenance.class);
    private static final Duration SWEEP_INTERVAL = Duration.ofHours(1);

    /** Expiry reads every kept manifest, so it waits until about this fraction of the history is new. */
    private static final int HISTORY_FRACTION = 8;

    /** An expiry that read every page is followed by a rest, of a version or a second for each this many fragments. */
    private static final int FRAGMENTS_PER_REST = 1000;

    /** A null retention turns expiry off, and a null view turns publishing off. */
    public record Settings(
            boolean compaction,
            @Nullable Retention retention,
            @Nullable String view,
            Duration viewInterval) {}

    private final TableContext table;
    private final Settings settings;
    private final InJobCompactor compactor;
    private final @Nullable PublishedView view;
    private final LongAdder compactions = new LongAdder();
    private final LongAdder expiredVersions = new LongAdder();
    private final LongAdder failures = new LongAdder();

    // A long compaction must not leave the view stale or old versions piling up, so it has a thread of its own.
    private final RecurringTask compacting = new RecurringTask("flink-lance-compaction", failures);
    private final RecurringTask expiring = new RecurringTask("flink-lance-expiry", failures);
    private final RecurringTask publishing = new RecurringTask("flink-lance-publish", failures);

    private volatile long keepFrom;
    private volatile long compactingFrom = Long.MAX_VALUE;
    private volatile @Nullable LanceException viewRefusal;
    private long plannedVersion;
    private long expiryDueAtVersion;
    private long rest;
    private long expiredAtVersion;
    private Instant expired = Instant.EPOCH;
    private Instant swept = Instant.EPOCH;
    private Instant published = Instant.EPOCH;

    /** The table and the allocator must stay open until this is closed. */
    public BackgroundMaintenance(
            TableContext table,
            Settings settings,
            Function<FileVersion, FileWriteOptions> fileOptions,
            BufferAllocator allocator) {
        this.table = table;

        this.settings = settings;
        this.compactor = new InJobCompactor(table, fileOptions, allocator);
        this.view = settings.view() == null ? null : new PublishedView(table, settings.view());
    }

    /**
     * Starts whatever is due and returns at once. The job calls it after every checkpoint, idle ones too.
     *
     * @param keepFromVersion the oldest version that uncommitted work may refer to, or {@link Long#MAX_VALUE}
     */
    public void tick(long keepFromVersion) {
        if (viewRefusal != null) {
            throw viewRefusal;
        }
        keepFrom = keepFromVersion;
        Retention retention = settings.retention();
        PublishedView target = view;
        if (settings.compaction()) {
            compacting.start(this::compact);
        }
        if (retention != null) {
            expiring.start(() -> expire(retention, false));
        }
        if (target != null) {
            publishing.start(() -> publishIfDue(target));
        }
    }

    public void awaitIdle() {
        List.of(compacting, expiring, publishing).forEach(RecurringTask::await);
    }

    /** Does a last round when all input is committed, so that the view shows every row, and waits for it. */
    public void finish() {
        awaitIdle();
        keepFrom = Long.MAX_VALUE;
        if (settings.compaction()) {
            compacting.start(this::compact);
            compacting.await();
        }
        if (view != null && newestVersion() > 0) {
            view.refresh();
        }
        Retention retention = settings.retention();
        if (retention != null) {
            expiring.start(() -> expire(retention, true));
            expiring.await();
        }
    }

    public long compactions() {
        return compactions.sum();
    }

    public long expiredVersions() {
        return expiredVersions.sum();
    }

    public long failures() {
        return failures.sum();
    }

    /** Abandons the work under way. */
    @Override
    public void close() {
        List.of(compacting, expiring, publishing).forEach(RecurringTask::close);
        if (view != null) {
            view.close();
        }
    }

    private void compact() {
        long version = plannedVersion == Long.MAX_VALUE ? 0 : newestVersion();
        if (version <= plannedVersion) {
            return;
        }
        compactingFrom = version;
        try {
            CompactionResult result = compactor.run();
            if (result.fragmentsAdded() + result.fragmentsFolded() > 0) {
                compactions.increment();
            }
            plannedVersion = version;
        } catch (UnsupportedFeatureException e) {
            plannedVersion = Long.MAX_VALUE;
            failures.increment();
            LOG.warn("This job will not compact {}", table.uri(), e);
        } finally {
            compactingFrom = Long.MAX_VALUE;
        }
    }

    private void expire(Retention retention, boolean last) {
        long version = newestVersion();
        Duration olderThan = retention.olderThan();
        boolean sweep = Ages.exceeds(swept, SWEEP_INTERVAL);
        boolean aged = olderThan != null && Ages.exceeds(expired, olderThan.dividedBy(HISTORY_FRACTION));
        boolean rested = version - expiredAtVersion >= rest || Ages.exceeds(expired, Duration.ofSeconds(rest));
        if (version == 0 || !(last || sweep || (rested && (aged || version >= expiryDueAtVersion)))) {
            return;
        }
        long inUse = Math.min(keepFrom, compactingFrom);
        Hold own = new Hold("this job", olderThan == null ? inUse : Math.min(inUse, newestOlderThan(olderThan)), true);
        Expiry expiry = new Expiry(table, retention, Progress.NONE);
        ExpiryResult result = expiry.run(List.of(own), sweep, false);
        rest = expiry.pagedFragmentsRead() / FRAGMENTS_PER_REST;
        expiredAtVersion = version;
        expiredVersions.add(result.versions().size());
        expiryDueAtVersion = version + Math.max(1, result.versionsKept() / HISTORY_FRACTION);
        expired = Instant.now();
        swept = sweep ? expired : swept;
    }

    /** That version was the table's newest until less than this age ago, so a backfill may still name it. */
    private long newestOlderThan(Duration age) {
        Instant then = Ages.exceeds(Instant.EPOCH, age) ? Instant.now().minus(age) : Instant.EPOCH;
        List<ManifestLocation> older = table.history().committedWithin(null, then);
        return older.isEmpty() ? 0 : older.get(older.size() - 1).version();
    }

    private void publishIfDue(PublishedView target) {
        if (!Ages.exceeds(published, settings.viewInterval()) || newestVersion() == 0) {
            return;
        }
        try {
            target.refresh();
            published = Instant.now();
        } catch (StorageException | CommitConflictException | VersionNotFoundException passing) {
            throw passing;
        } catch (LanceException lasting) {
            viewRefusal = lasting;
        }
    }

    /** The job has just looked at the table, and the work itself looks again, so that look decides what is due. */
    private long newestVersion() {
        return table.log()
                .lastListed()
                .or(table.log()::newest)
                .map(ManifestLocation::version)
                .orElse(0L);
    }
}
