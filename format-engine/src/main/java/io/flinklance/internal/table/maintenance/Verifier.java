package io.flinklance.internal.table.maintenance;

import io.flinklance.CorruptDataException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.file.write.DictionaryRoom;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.ChangedEntries;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.group.GroupManifests;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.DeletionFile;
import io.flinklance.internal.table.manifest.FileLayout;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.FragmentSet;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.IndexEntry;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.PageCheck;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.internal.table.manifest.RowLineage;
import io.flinklance.internal.table.manifest.SchemaBase;
import io.flinklance.internal.table.manifest.TransactionCodec;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.internal.table.scan.ScanTask;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Tag;
import io.flinklance.maintenance.Verification;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Decodes every file that some versions use, each once, and collects what is missing or damaged. A store that fails is
 * no damage, and ends the check instead. Of each version it looks only at what differs from the one before.
 */
final class Verifier {
    /** Lance scans this many rows at a time, and gives each such batch one dictionary. */
    private static final int STOCK_BATCH_ROWS = 8192;

    /** Further problems are only counted, as there may be millions. */
    private static final int MAX_PROBLEMS = 100_000;

    private final TableContext table;
    private final Progress progress;
    private final PageCheck pages = new PageCheck();
    private final NameSet sound = new NameSet();
    private final NameSet faulty = new NameSet();
    private final NameSet files = new NameSet();
    private final NameSet reported = new NameSet();
    private final Set<List<Object>> completeLayouts = new HashSet<>();
    private final List<String> problems = new ArrayList<>();

    /** This version was checked to its end. */
    private @Nullable CheckedVersion previous;

    /** Whether the version at hand has been found expired, so that nothing more can be said of it. */
    private boolean expired;

    /** Damage to pages hid these fragments from the check, and damage to group manifests these columns. */
    private record CheckedVersion(Manifest manifest, RoaringBitmap lostFragments, Set<Integer> lostColumns) {}

    private Verifier(TableContext table, Progress progress) {
        this.table = table;
        this.progress = progress;
    }

    static Verification verify(TableContext table, boolean allVersions, Progress progress) {
        // The caches may hold what has since been lost or damaged.
        try (TableContext uncached = table.openUncached()) {
            return new Verifier(uncached, progress).verify(allVersions);
        }
    }

    private Verification verify(boolean allVersions) {
        ManifestLocation newest = table.log().newest().orElseThrow(table.log()::notFound);
        List<ManifestLocation> versions = allVersions ? table.log().all() : List.of(newest);
        for (int i = 0; i < versions.size(); i++) {
            ManifestLocation location = versions.get(i);
            files.add(location.key());
            expired = false;
            passes(
                    location,
                    () -> table.history().read(location.key()).ifPresent(read -> checkVersion(location, read)));
            progress.report("checking versions", i + 1L, versions.size());
        }
        if (reported.size() > MAX_PROBLEMS) {
            problems.add("There are " + (reported.size() - MAX_PROBLEMS) + " further problems.");
        }
        for (Tag tag : new Tags(table).list()) {
            if (table.log().find(tag.version()).isEmpty()) {
                problems.add("Tag '" + tag.name() + "' names version " + tag.version() + ", which is gone.");
            }
        }
        return new Verification(versions.size(), files.size(), problems);
    }

    private void checkVersion(ManifestLocation at, Manifest manifest) {
        manifest.transactionKey().ifPresent(key -> checkObject(at, key, TransactionCodec::decode));
        manifest.indices().stream()
                .filter(index -> index.baseId() == DataFile.NO_BASE && !index.isSystemIndex())
                .map(IndexEntry::directory)
                .forEach(directory -> checkOnce(at, directory, directory, () -> {
                    if (ObjectStores.listTree(table.store(), directory).isEmpty()) {
                        throw new ObjectNotFoundException(table.store().describe(directory), null);
                    }
                }));
        Set<Integer> lostColumns = checkGroups(at, manifest);
        FragmentSet fragments = manifest.fragments();
        PageCheck.PageFindings findings = pages.check(fragments, (key, check) -> {
            files.add(key);
            return !faulty.contains(key) && remember(key, passes(at, check));
        });
        findings.contradictions()
                .forEach(what -> report(
                        at,
                        what,
                        "Manifest " + table.store().describe(at.key()) + " is damaged: it " + what
                                + ". Restore it from a copy, or restore another version."));

        RoaringBitmap ids = changedFragments(manifest, lostColumns);
        if (ids != null) {
            ids.andNot(findings.unreadable());
        } else if (!findings.unreadable().isEmpty()) {
            ids = RoaringBitmap.flip(findings.unreadable(), 0L, manifest.maxFragmentId() + 1);
        }
        LanceSchema columns = lostColumns.isEmpty()
                ? manifest.schema()
                : manifest.schema().retain(column -> !lostColumns.contains(column.id()));
        List<LanceField> required =
                columns.fields().stream().filter(column -> !column.nullable()).toList();
        FileResolver resolver = table.resolver(manifest, columns);
        long total = ids == null ? fragments.size() : Math.min(fragments.size(), ids.getLongCardinality());
        long done = 0;
        Set<List<FileLayout>> seenLayouts = new HashSet<>();
        Iterator<Fragment> each = (ids == null ? fragments.stream() : fragments.withIds(ids)).iterator();
        while (!expired && each.hasNext()) {
            Fragment fragment = each.next();
            List<DataFile> entries = resolver.filesOf(fragment);
            checkFragment(at, manifest, fragment, entries);
            List<FileLayout> layouts = entries.stream()
                    .filter(entry -> entry.overlay() == null)
                    .map(DataFile::layout)
                    .toList();
            if (seenLayouts.add(layouts) && completeLayouts.add(List.of(required, layouts))) {
                checkRequired(at, fragment, required, layouts);
            }
            progress.report("checking fragments of version " + at.version(), ++done, total);
        }
        if (!expired) {
            previous = new CheckedVersion(manifest, findings.unreadable(), lostColumns);
        }
    }

    /** Returns the columns whose files cannot be found, because a manifest of their group is missing or damaged. */
    private Set<Integer> checkGroups(ManifestLocation at, Manifest manifest) {
        ColumnGroups groups = manifest.groups();
        if (groups == null) {
            return Set.of();
        }
        SchemaBase base = groups.schemaBase();
        if (base != null) {
            checkOnce(
                    at,
                    base.key(),
                    base.key(),
                    () -> table.history().codec().schemas().check(base));
        }
        Set<Integer> lost = new HashSet<>();
        for (GroupRef group : groups.refs()) {
            boolean readable = group.path().isEmpty() || checkObject(at, group.path(), GroupManifests::decode);
            for (String key : readable ? table.groupManifests().keysOf(group) : List.<String>of()) {
                readable &= checkObject(at, key, GroupManifests::decode);
            }
            if (!readable) {
                lost.addAll(group.columnIds());
            }
        }
        return lost;
    }

    /** Returns the fragments that may have something which the previous version's had not, or null for all. */
    private @Nullable RoaringBitmap changedFragments(Manifest manifest, Set<Integer> lostColumns) {
        if (previous == null || !lostColumns.containsAll(previous.lostColumns())) {
            return null;
        }
        Manifest before = previous.manifest();
        if (!before.schema().equals(manifest.schema())) {
            int usedIds = before.maxFieldId();
            for (LanceField field : manifest.schema().allFields()) {
                // The files of an unchanged fragment may hold a field that is back, or lack one that is now required.
                LanceField was = before.schema().fieldById(field.id()).orElse(null);
                if (was == null ? field.id() <= usedIds || !field.nullable() : was.nullable() && !field.nullable()) {
                    return null;
                }
            }
        }
        try {
            return RoaringBitmap.or(
                    previous.lostFragments(),
                    manifest.fragments().idsThatMayDiffer(before.fragments()),
                    ChangedEntries.of(table.groupManifests(), manifest, before).fragmentIds());
        } catch (ObjectNotFoundException | CorruptDataException | UnsupportedFeatureException expiredOrReported) {
            return null;
        }
    }

    private void checkFragment(ManifestLocation at, Manifest manifest, Fragment fragment, List<DataFile> entries) {
        DeletionFile deletion = fragment.deletion();
        if (deletion != null) {
            String key = deletion.key(fragment.id());
            checkOnce(at, key, key, () -> Deletions.read(table, manifest.basePaths(), fragment));
        }
        if (manifest.hasStableRowIds()) {
            checkLineage(at, fragment);
        }
        for (DataFile entry : entries) {
            String identity = entry.key() + " " + entry.hashCode() + " " + fragment.physicalRows();
            checkOnce(at, identity, entry.key(), () -> decode(manifest, fragment, entry));
        }
    }

    private void checkLineage(ManifestLocation at, Fragment fragment) {
        RowLineage lineage = fragment.lineage();
        lineage.storedKeys().forEach(files::add);
        String of = " " + fragment.id() + " " + fragment.physicalRows() + " ";
        String sequences = lineage.ids().hashCode() + " " + lineage.created().hashCode() + " "
                + lineage.updated().hashCode();
        once(at, "lineage" + of + sequences, () -> RowIdCodec.check(fragment));
    }

    /** @param layouts of the whole files, since an overlay leaves the other rows null */
    private void checkRequired(
            ManifestLocation at, Fragment fragment, List<LanceField> required, List<FileLayout> layouts) {
        for (LanceField column : required) {
            if (layouts.stream().noneMatch(layout -> FragmentReader.holds(layout, column))) {
                String problem =
                        "fragment " + fragment.id() + " has no file for the NOT NULL column '" + column.name() + "'.";
                report(at, problem, problem);
            }
        }
    }

    private void decode(Manifest manifest, Fragment fragment, DataFile entry) {
        if (entry.overlay() != null
                && entry.coveredRows(fragment.physicalRows()).isEmpty()) {
            // A reader never opens an overlay that covers no row.
            TableContext.Stored stored = table.locate(manifest.basePaths(), entry);
            stored.store().sizeOf(stored.key(), 0);
        }
        LanceSchema held = manifest.schema().retain(column -> FragmentReader.holds(entry.layout(), column));
        try (BufferAllocator allocator = Allocators.create();
                FragmentReader reader = new FragmentReader(
                        table,
                        ScanTask.of(manifest, fragment, List.of(entry), held).withBlobContents(),
                        allocator)) {
            reader.expect(0, fragment.physicalRows());
            for (long start = 0; start < fragment.physicalRows(); start += STOCK_BATCH_ROWS) {
                long end = Math.min(start + STOCK_BATCH_ROWS, fragment.physicalRows());
                DictionaryRoom room = DictionaryRoom.ofStoredRows(held);
                reader.selectRange(start, end).forEach(batch -> room.admit(batch.columns(), 0, batch.size()));
                if (room.shortage() != null) {
                    throw new CorruptDataException(
                            room.shortage() + ". The file is " + table.store().describe(entry.key())
                                    + ". Write the rows again, as by overwriting the table with itself, and expire the older versions.");
                }
            }
        }
    }

    private boolean checkObject(ManifestLocation at, String key, BiConsumer<byte[], String> decoder) {
        return checkOnce(
                at,
                key,
                key,
                () -> decoder.accept(table.store().get(key), table.store().describe(key)));
    }

    private boolean checkOnce(ManifestLocation at, String identity, String key, Runnable check) {
        files.add(key);
        return once(at, identity, check);
    }

    private boolean once(ManifestLocation at, String identity, Runnable check) {
        return sound.contains(identity) || (!faulty.contains(identity) && remember(identity, passes(at, check)));
    }

    private boolean remember(String identity, boolean passed) {
        if (passed || !expired) {
            (passed ? sound : faulty).add(identity);
        }
        return passed;
    }

    private boolean passes(ManifestLocation at, Runnable check) {
        try {
            check.run();
            return true;
        } catch (CorruptDataException | ObjectNotFoundException | UnsupportedFeatureException e) {
            expired = expired || table.store().head(at.key()).isEmpty();
            if (!expired) {
                report(at, String.valueOf(e.getMessage()), String.valueOf(e.getMessage()));
            }
            return false;
        }
    }

    private void report(ManifestLocation at, String identity, String problem) {
        if (reported.add(identity) && reported.size() <= MAX_PROBLEMS) {
            problems.add("Version " + at.version() + ": " + problem);
        }
    }
}
