package io.flinklance.internal.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.Request;
import io.flinklance.internal.store.SubStore;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.LayoutLimits;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.internal.table.mutate.MutatedTable;
import io.flinklance.maintenance.Progress;
import io.flinklance.table.ChangedRows;
import io.flinklance.table.TableChanges;
import io.flinklance.table.TableVersion;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/** One of the tables of {@link LayoutModelTest}. Layouts differ in their version numbers, so it speaks of steps. */
final class ModelSubject implements AutoCloseable {
    enum Layout {
        FLAT,
        REVISION_1,
        REVISION_2,
        UPGRADED
    }

    /** The lineage is the row's id, and the steps that created and last updated it. */
    record StoredRow(List<Object> values, long address, List<Long> lineage) {}

    record Content(List<String> columns, List<StoredRow> rows) {}

    record Change(boolean retracts, String kind, List<Object> values) {}

    final Layout layout;

    /** Its main handle mutates rows, and its other one makes the other changes. */
    MutatedTable table;

    private final Path directory;
    private final LayoutLimits limits;
    private final NavigableMap<Long, Integer> stepOfVersion = new TreeMap<>();
    private final TableHandle following;
    private final Set<Object> followedIds = new HashSet<>();
    private TableChanges follower;

    ModelSubject(Layout layout, Path parent, LayoutLimits limits) {
        this.layout = layout;
        this.directory = parent.resolve(layout.name());
        this.limits = limits.withRevision(layout == Layout.REVISION_2 ? 2 : 1);
        this.table = new MutatedTable(directory, this.limits);
        this.following = coldHandle();
    }

    TableHandle handle() {
        return table.other;
    }

    TableHandle coldHandle() {
        return Tables.handle(directory.resolve("table"));
    }

    /** Writes through the store that can be interrupted. */
    TableHandle handleOverFailingStore() {
        return Tables.handle(new SubStore(table.store, ""), limits);
    }

    void forgetCaches() {
        table.close();
        table = new MutatedTable(directory, limits);
    }

    /** Counts every version that no step has yet to this one. */
    void finish(int step) {
        long newest = handle().latest().version();
        for (long version = lastVersionOf(step) + 1; version <= newest; version++) {
            stepOfVersion.put(version, step);
        }
    }

    /** Returns the version that was the newest after a step, or 0 before the first. */
    long lastVersionOf(int step) {
        return stepOfVersion.descendingMap().entrySet().stream()
                .filter(version -> version.getValue() <= step)
                .mapToLong(Map.Entry::getKey)
                .findFirst()
                .orElse(0);
    }

    Content read(TableHandle reader, long number) {
        TableVersion version = reader.checkout(number);
        Manifest manifest = reader.context().manifest(number);
        Iterator<List<Object>> values = Tables.rows(version).iterator();
        List<StoredRow> rows = new ArrayList<>();
        int fragments = 0;
        for (Fragment fragment : manifest.fragments()) {
            fragments++;
            RoaringBitmap deleted = Deletions.read(reader.context(), manifest.basePaths(), fragment);
            List<long[]> lineage = manifest.hasStableRowIds()
                    ? List.of(
                            RowIdCodec.rowIds(fragment), RowIdCodec.createdAt(fragment), RowIdCodec.updatedAt(fragment))
                    : List.of();
            for (int offset : RoaringBitmap.flip(deleted, 0L, fragment.physicalRows())) {
                rows.add(new StoredRow(
                        values.next(),
                        fragment.rowAddress(offset),
                        lineage.isEmpty()
                                ? List.of()
                                : List.of(
                                        lineage.get(0)[offset], (long) stepOfVersion.get(lineage.get(1)[offset]), (long)
                                                stepOfVersion.get(lineage.get(2)[offset]))));
            }
        }
        assertThat(values).isExhausted();
        assertThat(version.rowCount()).isEqualTo(rows.size());
        assertThat(version.fragmentCount()).isEqualTo(fragments);
        return new Content(manifest.schema().names(), rows);
    }

    List<Change> changesOf(TableHandle reader, int step, List<String> columns) {
        long from = lastVersionOf(step - 1) + 1;
        long to = lastVersionOf(step);
        if (from > to) {
            return List.of();
        }
        try (TableChanges changes = columns.isEmpty() ? reader.changes(from, to) : reader.changes(from, to, columns)) {
            return drain(changes);
        }
    }

    /** Returns the ids as a reader knows them that has followed the table from its first version. */
    Set<Object> followedIds() {
        if (follower == null) {
            follower = following.changes(1, Long.MAX_VALUE, List.of("id"));
        }
        for (Change change : drain(follower)) {
            Object id = change.values().get(0);
            assertThat(change.retracts() ? followedIds.remove(id) : followedIds.add(id))
                    .as("%s in %s", change, layout)
                    .isTrue();
        }
        return followedIds;
    }

    private static List<Change> drain(TableChanges changes) {
        List<Change> all = new ArrayList<>();
        for (ChangedRows batch = changes.next(); batch != null; batch = changes.next()) {
            List<List<Object>> rows = ArrowAssert.rows(batch.rows());
            for (int row = 0; row < rows.size(); row++) {
                var kind = batch.kinds().get(row);
                all.add(new Change(kind.isRetraction(), kind.symbol(), rows.get(row)));
            }
        }
        return all;
    }

    /** A verification reads every file that a kept version needs, so after a sweep there must be no other. */
    void assertNoFileIsMissingOrLeaked() {
        try (FailingStore store = FailingStore.over(directory.resolve("table"));
                TableHandle cold = Tables.handle(store)) {
            assertThat(cold.maintenance().verify(true, Progress.NONE).problems())
                    .as("%s", layout)
                    .isEmpty();
            Set<String> needed = new HashSet<>();
            Stream.of(Request.Kind.values()).forEach(kind -> needed.addAll(store.keys(kind, "")));
            assertThat(Stream.of("data", "_deletions", "_transactions", "_column_manifests", "_pages")
                            .flatMap(folder -> ObjectStores.listTree(store, folder).stream())
                            .map(ObjectInfo::key)
                            .filter(key -> !needed.contains(key)))
                    .as("leaked in %s", layout)
                    .isEmpty();
        }
    }

    @Override
    public void close() {
        if (follower != null) {
            follower.close();
        }
        following.close();
        table.close();
    }
}
