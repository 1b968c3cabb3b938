package io.flinklance.internal.table.maintenance;

import io.flinklance.CorruptDataException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.file.write.DictionaryRoom;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.group.GroupManifests;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.DeletionFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.IndexEntry;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.internal.table.manifest.TransactionCodec;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.internal.table.scan.ScanTask;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Tag;
import io.flinklance.maintenance.Verification;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.apache.arrow.memory.BufferAllocator;

/**
 * Decodes every file that some versions use, each once, and collects what is missing or damaged. A store that fails is
 * no damage, and ends the check instead.
 */
final class Verifier {
    /** Lance scans this many rows at a time, and gives each such batch one dictionary. */
    private static final int STOCK_BATCH_ROWS = 8192;

    private final TableContext table;
    private final Progress progress;
    private final Set<Object> checked = new HashSet<>();
    private final Set<String> files = new HashSet<>();
    private final List<String> problems = new ArrayList<>();

    Verifier(TableContext table, Progress progress) {
        this.table = table;
        this.progress = progress;
    }

    Verification verify(boolean allVersions) {
        ManifestLocation newest = table.log().newest().orElseThrow(table.log()::notFound);
        List<ManifestLocation> versions = allVersions ? table.log().all() : List.of(newest);
        for (int i = 0; i < versions.size(); i++) {
            ManifestLocation location = versions.get(i);
            files.add(location.key());
            check(location, () -> table.history().read(location.key()).ifPresent(read -> checkVersion(location, read)));
            progress.report("checking versions", i + 1L, versions.size());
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
        ColumnGroups groups = manifest.groups();
        if (groups != null) {
            // The cache may hold a group manifest that has since been lost or damaged.
            for (GroupRef group : groups.refs()) {
                table.groupManifests().keysOf(group).forEach(key -> checkObject(at, key, GroupManifests::decode));
            }
        }
        FileResolver resolver = table.resolver(manifest, manifest.schema());
        int done = 0;
        for (Fragment fragment : manifest.fragments()) {
            checkFragment(at, manifest, fragment, resolver.filesOf(fragment));
            progress.report(
                    "checking fragments of version " + at.version(),
                    ++done,
                    manifest.fragments().size());
        }
    }

    private void checkFragment(ManifestLocation at, Manifest manifest, Fragment fragment, List<DataFile> entries) {
        DeletionFile deletion = fragment.deletion();
        if (deletion != null) {
            String key = deletion.key(fragment.id());
            checkOnce(at, key, key, () -> Deletions.read(table, manifest.basePaths(), fragment));
        }
        if (manifest.hasStableRowIds() && checked.add(fragment.lineage())) {
            check(
                    at,
                    () -> RowIdCodec.of(
                            RowIdCodec.rowIds(fragment),
                            RowIdCodec.createdAt(fragment),
                            RowIdCodec.updatedAt(fragment)));
        }
        for (DataFile entry : entries) {
            checkOnce(at, entry, entry.key(), () -> decode(manifest, fragment, entry));
        }
        if (checked.add(List.of(
                manifest.schema(), entries.stream().map(DataFile::layout).toList()))) {
            manifest.schema().fields().stream()
                    .filter(column -> !column.nullable()
                            && entries.stream().noneMatch(entry -> FragmentReader.holds(entry.layout(), column)))
                    .forEach(column -> problems.add("Version " + at.version() + ": fragment " + fragment.id()
                            + " has no file for the NOT NULL column '" + column.name() + "'."));
        }
    }

    private void decode(Manifest manifest, Fragment fragment, DataFile entry) {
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

    private void checkObject(ManifestLocation at, String key, BiConsumer<byte[], String> decoder) {
        checkOnce(
                at,
                key,
                key,
                () -> decoder.accept(table.store().get(key), table.store().describe(key)));
    }

    private void checkOnce(ManifestLocation at, Object identity, String key, Runnable check) {
        files.add(key);
        if (checked.add(identity) && !check(at, check)) {
            checked.remove(identity);
        }
    }

    /** Returns false if nothing can be said, because the version expired during the check. */
    private boolean check(ManifestLocation at, Runnable check) {
        try {
            check.run();
        } catch (CorruptDataException | ObjectNotFoundException | UnsupportedFeatureException e) {
            if (table.store().head(at.key()).isEmpty()) {
                return false;
            }
            if (checked.add(String.valueOf(e.getMessage()))) {
                problems.add("Version " + at.version() + ": " + e.getMessage());
            }
        }
        return true;
    }
}
