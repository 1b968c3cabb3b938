package io.flinklance.internal.table.maintenance;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.internal.table.manifest.Manifest;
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

/** Works out which versions and files can go. It only reads. */
final class ExpiryPlan {
    /** No commit takes longer from writing its transaction file to the answer for its manifest. */
    private static final Duration MAX_COMMIT_TIME = Duration.ofMinutes(15);

    private static final Pattern READ_VERSION = Pattern.compile("_transactions/(\\d{1,18})-.*\\.txn");

    /** The versions to remove, oldest first. */
    final List<ManifestLocation> expiring = new ArrayList<>();

    /** The names that no kept version uses. */
    final Set<String> unused = new HashSet<>();

    final Set<Long> kept = new HashSet<>();
    final Set<Hold> effectiveHolds = new HashSet<>();
    final List<ExpiryJournal> earlierJournals;

    private final TableContext table;
    private final ObjectStore store;
    private final Progress progress;
    private final Set<Long> settled = new HashSet<>();
    private final Set<Long> committedLately = new HashSet<>();
    private final Set<String> unnamedTransactions = new HashSet<>();
    private final UsedFiles keptUse;
    private @Nullable Inventory inventory;
    private boolean hasBlobFiles;

    /** @param sweep whether to list the table's directory for orphans */
    ExpiryPlan(TableContext table, Retention retention, List<Hold> holds, boolean sweep, Progress progress) {
        this.table = table;
        this.store = table.store();
        this.progress = progress;
        this.keptUse = new UsedFiles(table, (key, own) -> {
            unused.remove(key);
            unnamedTransactions.remove(key);
        });
        earlierJournals = ExpiryJournal.readAll(store);
        earlierJournals.forEach(journal ->
                journal.files().stream().filter(Inventory::isRemovable).forEach(unused::add));
        List<ManifestLocation> versions = table.log().all();
        store.list(Transaction.DIRECTORY).stream()
                .filter(file -> !Ages.exceeds(file.modified(), MAX_COMMIT_TIME))
                .forEach(file -> unnamedTransactions.add(file.key()));
        chooseVersions(versions, retention, holds);
        if (sweep || hasBlobFiles || unused.stream().anyMatch(Inventory::isIndex)) {
            inventory = new Inventory(store);
            inventory.olderThan(retention.orphanAge()).forEach(unused::add);
        }
        spareFilesInUse();
    }

    /** Returns the keys of the objects behind the unused names. */
    List<String> unusedKeys() {
        return (inventory == null ? unused.stream() : unusedObjects().stream().map(ObjectInfo::key))
                .sorted()
                .toList();
    }

    /** Returns nothing unless the directory was listed. */
    List<ObjectInfo> unusedObjects() {
        return inventory == null ? List.of() : inventory.objectsOf(unused);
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
        if (!unused.isEmpty()) {
            spareManifests(ManifestNaming.DIRECTORY, "d");
            spareBranches("tree");
        }
    }

    private void spareStagedFiles() {
        if (!unused.isEmpty()) {
            unused.removeAll(StagedFills.ofLatest(table).keysInUse());
        }
    }

    private void chooseVersions(List<ManifestLocation> versions, Retention retention, List<Hold> holds) {
        UsedFiles use = new UsedFiles(table, (key, own) -> {
            if (own && Inventory.isRemovable(key)) {
                unused.add(key);
            }
            unnamedTransactions.remove(key);
        });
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
