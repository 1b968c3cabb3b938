package io.flinklance.internal.table.maintenance;

import io.flinklance.CommitConflictException;
import io.flinklance.StorageException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.lineage.TableMark;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.maintenance.ExpiryResult;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Removes what an {@link ExpiryPlan} found. Manifests go first, oldest first, and files only afterwards, so whenever it
 * is killed, every version that is still listed has all its files.
 */
final class Expiry {
    private static final Logger LOG = LoggerFactory.getLogger(Expiry.class);
    private static final int MAX_PLANS = 20;
    private static final int DELETE_BATCH = 500;

    /** Versions are removed by number, so a long run checks this often that they are still the same table's. */
    private static final Duration IDENTITY_INTERVAL = Duration.ofSeconds(1);

    private final TableContext table;
    private final ObjectStore store;
    private final Retention retention;
    private final Progress progress;
    private @Nullable TableMark planned;
    private Instant identified = Instant.EPOCH;
    private long pagedFragmentsRead;

    Expiry(TableContext table, Retention retention, Progress progress) {
        this.table = table;
        this.store = table.store();
        this.retention = retention;
        this.progress = progress;
    }

    /** @param sweep whether to list the directory, which finds orphans and gives the result its sizes */
    ExpiryResult run(List<Hold> ownHolds, boolean sweep, boolean dryRun) {
        Manifest newest = table.latest();
        newest.requireWritable(table.uri());
        requireNoBranch(newest);
        planned = TableMark.of(newest);
        List<Hold> holds = new ArrayList<>(ownHolds);
        holds.addAll(currentHolds());
        for (int plans = 0; plans < MAX_PLANS; plans++) {
            ExpiryPlan plan = new ExpiryPlan(table, retention, holds, sweep, progress);
            pagedFragmentsRead += plan.pagedFragmentsRead;
            List<Hold> missed = plan.commitsInFlight();
            if (missed.isEmpty()) {
                Map<ManifestLocation, Long> manifestBytes = sweep ? manifestBytes(plan) : Map.of();
                missed = dryRun ? List.of() : remove(plan);
                if (missed.isEmpty()) {
                    ExpiryResult result = result(plan, manifestBytes);
                    if (!dryRun && !result.files().isEmpty()) {
                        LOG.info(
                                "Expired {} version(s) of {}: {} file(s) removed, {} version(s) left",
                                result.versions().size(),
                                table.uri(),
                                result.files().size(),
                                result.versionsKept());
                    }
                    return result;
                }
            }
            holds.addAll(missed);
        }
        throw new CommitConflictException("Old versions of " + table.uri() + " were newly tagged or claimed "
                + MAX_PLANS + " times during one expiry, and nothing was removed. Try again.");
    }

    /** Returns 0 unless the run had to read every page of the table. */
    long pagedFragmentsRead() {
        return pagedFragmentsRead;
    }

    /** A branch's directory reads as a table, but what holds its versions is recorded outside it. */
    private void requireNoBranch(Manifest manifest) {
        String branch = manifest.header().branch();
        if (branch != null && store.describe("").endsWith("/tree/" + branch)) {
            throw new UnsupportedFeatureException("Cannot expire " + table.uri() + ": it is the branch '" + branch
                    + "' of another table, whose tags and branches may need its versions. Clean it up with Lance.");
        }
    }

    /** Returns the holds that appeared since planning. If there are any, nothing was removed. */
    private List<Hold> remove(ExpiryPlan plan) {
        if (plan.expiring.isEmpty()) {
            removeFiles(plan);
            return List.of();
        }
        ExpiryJournal journal = ExpiryJournal.tryWrite(store, numbers(plan.expiring), plan.unused.names());
        if (journal == null) {
            journal = removeOnFullDisk(plan);
        } else {
            List<Hold> missed = currentHolds().stream()
                    .filter(hold -> plan.expiring.stream().anyMatch(at -> hold.covers(at.version())))
                    .toList();
            if (!missed.isEmpty()) {
                journal.delete(store);
                return missed;
            }
            removeVersions(plan.expiring, journal);
        }
        // A restore since planning may have brought old files back into use.
        plan.spareFilesInUse();
        removeFiles(plan);
        if (journal != null) {
            journal.delete(store);
        }
        return List.of();
    }

    /** Removes versions one by one until that has made room for a journal of the rest, which it returns. */
    private @Nullable ExpiryJournal removeOnFullDisk(ExpiryPlan plan) {
        List<ManifestLocation> versions = List.copyOf(plan.expiring);
        ExpiryJournal journal = null;
        int done = 0;
        while (journal == null && done < versions.size()) {
            ManifestLocation version = versions.get(done++);
            requireSameTable();
            FullDiskRemoval.removeUnlessHeld(store, version, () -> plan.keepIfHeld(version, currentHolds()));
            progress.report("making room", done, versions.size());
            // A journal grows with the history, so it is tried after ever longer steps.
            if (Integer.bitCount(done) == 1) {
                journal = ExpiryJournal.tryWrite(
                        store, numbers(versions.subList(done, versions.size())), plan.unused.names());
            }
        }
        if (journal != null) {
            List<Hold> holds = currentHolds();
            List<ManifestLocation> rest = new ArrayList<>(versions.subList(done, versions.size()));
            rest.removeIf(version -> plan.keepIfHeld(version, holds));
            removeVersions(rest, journal);
        }
        return journal;
    }

    private void removeVersions(List<ManifestLocation> versions, ExpiryJournal journal) {
        for (int i = 0; i < versions.size(); i++) {
            if (!journal.allowsRemoving()) {
                throw new StorageException("Expiry of " + table.uri() + " stopped at its time limit, having removed "
                        + i + " of " + versions.size() + " versions. Run it again to go on.");
            }
            requireSameTable();
            store.delete(versions.get(i).key());
            progress.report("removing versions", i + 1L, versions.size());
        }
    }

    private void requireSameTable() {
        if (planned != null && Ages.exceeds(identified, IDENTITY_INTERVAL)) {
            planned.requireSameTable(table, table.history().newest().orElse(null));
            identified = Instant.now();
        }
    }

    private void removeFiles(ExpiryPlan plan) {
        List<String> keys = plan.unused.keys();
        for (int from = 0; from < keys.size(); from += DELETE_BATCH) {
            int to = Math.min(from + DELETE_BATCH, keys.size());
            store.deleteAll(keys.subList(from, to));
            progress.report("removing files", to, keys.size());
        }
        plan.unused.names().stream().filter(Inventory::isIndex).forEach(this::removeIfEmpty);
        keys.stream()
                .filter(key -> key.startsWith(DataFile.DIRECTORY) && key.endsWith(".blob"))
                .map(key -> key.substring(0, key.lastIndexOf('/')))
                .distinct()
                .forEach(this::removeIfEmpty);
        plan.earlierJournals.stream()
                .filter(journal -> journal.isSpent(plan.kept))
                .forEach(journal -> journal.delete(store));
    }

    private void removeIfEmpty(String directory) {
        if (store.listNames(directory).isEmpty()
                && store.listDirectories(directory).isEmpty()) {
            store.delete(directory);
        }
    }

    private List<Hold> currentHolds() {
        return new Pins(table).holds(retention.consumerTimeout());
    }

    private static List<Long> numbers(List<ManifestLocation> versions) {
        return versions.stream().map(ManifestLocation::version).toList();
    }

    private Map<ManifestLocation, Long> manifestBytes(ExpiryPlan plan) {
        return plan.expiring.stream().collect(Collectors.toMap(at -> at, this::sizeOf));
    }

    private long sizeOf(ManifestLocation at) {
        return at.size() >= 0
                ? at.size()
                : store.head(at.key()).map(ObjectInfo::size).orElse(0L);
    }

    private static ExpiryResult result(ExpiryPlan plan, Map<ManifestLocation, Long> manifestBytes) {
        Stream<String> manifests = plan.expiring.stream().map(ManifestLocation::key);
        LongStream manifestSizes = plan.expiring.stream().mapToLong(at -> manifestBytes.getOrDefault(at, 0L));
        return new ExpiryResult(
                numbers(plan.expiring),
                plan.kept.size(),
                Stream.concat(manifests, plan.unused.keys().stream()).toList(),
                manifestSizes.sum() + plan.unused.bytes(),
                plan.effectiveHolds.stream().map(Hold::toString).sorted().toList());
    }
}
