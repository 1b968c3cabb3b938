package io.flinklance.internal.table.maintenance;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.RowSequence;
import io.flinklance.internal.table.manifest.Transaction;
import io.flinklance.internal.table.mutate.fill.StagedFills;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Works out which versions and files can go. It only reads.
 *
 * <p>Old and kept versions are both compared with the newest, so that what they share with it costs nothing. That settles
 * a deletion file, whose name has its fragment's id. Nothing keeps two fragments from naming one data file, so before
 * such a file goes, every fragment of the newest version is read too.
 */
final class ExpiryPlan {
    /** No commit takes longer from writing its transaction file to the answer for its manifest. */
    private static final Duration MAX_COMMIT_TIME = Duration.ofMinutes(15);

    private static final Pattern READ_VERSION = Pattern.compile("_transactions/(\\d{1,18})-.*\\.txn");

    /** The versions to remove, oldest first. */
    final List<ManifestLocation> expiring = new ArrayList<>();

    /** The names that no kept version uses. */
    final UnusedFiles unused = new UnusedFiles();

    final Set<Long> kept = new HashSet<>();
    final Set<Hold> effectiveHolds = new HashSet<>();
    final List<ExpiryJournal> earlierJournals;

    /** The fragments of the pages, if all of them were read. */
    long pagedFragmentsRead;

    private final TableContext table;
    private final ObjectStore store;
    private final Progress progress;
    private final Set<Long> settled = new HashSet<>();
    private final Set<Long> committedLately = new HashSet<>();
    private final Set<String> unnamedTransactions = new HashSet<>();
    private UsedFiles keptUse;

    /** While the directory has yet to be listed, this gathers the names that kept versions use. */
    private @Nullable NameSet used;

    private boolean hasBlobFiles;

    /** @param sweep whether to list the table's directory for orphans */
    ExpiryPlan(TableContext table, Retention retention, List<Hold> holds, boolean sweep, Progress progress) {
        this.table = table;
        this.store = table.store();
        this.progress = progress;
        this.keptUse = new UsedFiles(table, this::keep);
        earlierJournals = ExpiryJournal.readAll(store, name -> {
            if (Inventory.isRemovable(name)) {
                unused.add(name);
            }
        });
        boolean resumes = !unused.names().isEmpty();
        List<ManifestLocation> versions = table.log().all();
        store.forEach(Transaction.DIRECTORY, file -> {
            if (!Ages.exceeds(file.modified(), MAX_COMMIT_TIME)) {
                unnamedTransactions.add(file.key());
            }
        });
        String newestKey =
                versions.isEmpty() ? null : versions.get(versions.size() - 1).key();
        Manifest newest =
                newestKey == null ? null : table.history().read(newestKey).orElse(null);
        UsedFiles oldUse = new UsedFiles(table, this::offer);
        if (newestKey != null && newest != null) {
            oldUse.beyond(newestKey, newest);
        }
        chooseVersions(versions, retention, holds, oldUse);
        long paged = newest != null && newest.fragments().hasPages()
                ? newest.fragments().size()
                : 0;

        if (sweep || hasBlobFiles || unused.names().stream().anyMatch(Inventory::isIndex)) {
            NameSet inUse = new NameSet();
            used = inUse;
            spareFilesInUse();
            used = null;
            unused.listDirectory(store, inUse, retention.orphanAge());
        } else if (newestKey != null && newest != null && paged > 0 && !resumes && oldUse.hasBaseline()) {
            keptUse.after(newestKey, newest);
            spareFilesInUse();
            if (unused.names().stream().noneMatch(ExpiryPlan::mayBeAnyFragments)) {
                return;
            }
            keptUse = new UsedFiles(table, this::keep);
            if (!spare(newestKey)) {
                settled.removeAll(kept);
            }
        }
        pagedFragmentsRead = paged;
        spareFilesInUse();
    }

    private static boolean mayBeAnyFragments(String name) {
        return name.startsWith(DataFile.DIRECTORY + "/") || name.endsWith(RowSequence.EXTENSION);
    }

    private void offer(String key, boolean own) {
        if (own && Inventory.isRemovable(key)) {
            unused.add(key);
        }
        unnamedTransactions.remove(key);
    }

    private void keep(String key, boolean own) {
        unused.names().remove(key);
        unnamedTransactions.remove(key);
        if (used != null) {
            used.add(key);
        }
    }

    /**
     * A writer puts its transaction file, checks that its base is the newest version, and puts the next manifest if
     * absent. Were that manifest removed meanwhile, the put would succeed and the commit would be lost in the past.
     */
    List<Hold> commitsInFlight() {
        return unnamedTransactions.stream()
                .map(READ_VERSION::matcher)
                .filter(Matcher::matches)
                .map(name -> Long.parseLong(name.group(1)) + 1)
                .filter(committedLately::contains)
                .map(version -> new Hold("a commit that may be under way", version, false))
                .toList();
    }

    /**
     * Returns whether a hold covers an expiring version. If so it stays, and {@link #spareFilesInUse} keeps its files.
     */
    boolean keepIfHeld(ManifestLocation version, List<Hold> holds) {
        List<Hold> covering =
                holds.stream().filter(hold -> hold.covers(version.version())).toList();
        if (covering.isEmpty()) {
            return false;
        }
        effectiveHolds.addAll(covering);
        expiring.remove(version);
        settled.remove(version.version());
        return true;
    }

    /** Reads the manifests that have not been read yet, and takes what they use off the list. */
    void spareFilesInUse() {
        // Staged files are read before the versions too, or one published meanwhile would be in neither list.
        spareStagedFiles();
        // If a version vanishes, another expiry has seen a newer one, which may use the same files.
        boolean complete = false;
        while (!complete) {
            complete = true;
            List<ManifestLocation> unread = table.log().all().stream()
                    .filter(at -> !settled.contains(at.version()))
                    .toList();
            for (int i = 0; i < unread.size(); i++) {
                complete &= spare(unread.get(i).key());
                settled.add(unread.get(i).version());
                kept.add(unread.get(i).version());
                progress.report("reading kept versions", i + 1L, unread.size());
            }
        }
        spareStagedFiles();
        if (!unused.names().isEmpty()) {
            spareManifests(ManifestNaming.DIRECTORY, "d");
            spareBranches("tree");
        }
    }

    private void spareStagedFiles() {
        if (!unused.names().isEmpty()) {
            StagedFills.ofLatest(table).keysInUse().forEach(unused.names()::remove);
        }
    }

    private void chooseVersions(List<ManifestLocation> versions, Retention retention, List<Hold> holds, UsedFiles use) {
        Duration olderThan = retention.olderThan();
        int beyondKeep = Math.max(0, versions.size() - retention.keep());
        for (int i = 0; i < beyondKeep; i++) {
            ManifestLocation location = versions.get(i);
            List<Hold> covering = holds.stream()
                    .filter(hold -> hold.covers(location.version()))
                    .toList();
            if (!covering.isEmpty() && effectiveHolds.containsAll(covering)) {
                continue;
            }
            Manifest manifest = table.history().read(location.key()).orElse(null);
            if (manifest != null && olderThan != null && !Ages.exceeds(manifest.timestamp(), olderThan)) {
                return;
            }
            effectiveHolds.addAll(covering);
            if (manifest != null && covering.isEmpty() && use.visit(location.key(), manifest)) {
                expiring.add(location);
                settled.add(location.version());
                if (!Ages.exceeds(manifest.timestamp(), MAX_COMMIT_TIME)) {
                    committedLately.add(location.version());
                }
                hasBlobFiles |= manifest.schema().allFields().stream().anyMatch(LanceField::isBlobV2);
            }
            progress.report("reading old versions", i + 1L, beyondKeep);
        }
    }

    private boolean spare(String manifestKey) {
        Optional<Manifest> manifest = table.history().read(manifestKey);
        return manifest.isPresent() && keptUse.visit(manifestKey, manifest.get());
    }

    /** Detached versions and branches use the table's files without being among its versions. */
    private void spareManifests(String directory, String namePrefix) {
        store.listNames(directory).stream()
                .filter(name -> name.startsWith(namePrefix) && name.endsWith(".manifest"))
                .forEach(name -> spare(Keys.join(directory, name)));
    }

    private void spareBranches(String directory) {
        for (String name : store.listDirectories(directory)) {
            if (name.equals(ManifestNaming.DIRECTORY)) {
                spareManifests(Keys.join(directory, name), "");
            } else {
                spareBranches(Keys.join(directory, name));
            }
        }
    }
}
