package io.flinklance.internal.table.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.LayoutLimits;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.ExpiryResult;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.arrow.memory.BufferAllocator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Expiry of tables with pages, against a reference that looks up every file of every version. */
class PagedExpiryTest {
    private static final int SEEDS = Integer.getInteger("seeds", 6);
    private static final Retention ONE = Retention.of(1, null);

    @TempDir
    Path directory;

    static LongStream seeds() {
        return LongStream.range(0, SEEDS);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void removesExactlyWhatTheReferenceFinds(long seed) {
        Random random = new Random(seed);
        LayoutLimits limits = new LayoutLimits(seed % 3 == 0 ? 1 : 2, 128 << random.nextInt(4), 256, 3);
        try (TestTable table = new TestTable(TestTable.storeAt(directory), limits)) {
            String groups =
                    IntStream.range(1, 11).mapToObj(c -> "g" + c + ":c" + c).collect(Collectors.joining(";"));
            TableOptions options = TableOptions.defaults().withColumnGroups(groups);
            Tables.write(
                    table.writer,
                    RowWrites.Intent.CREATE,
                    seed % 2 == 0 ? options.withStableRowIds() : options,
                    Tables.longColumns(12),
                    Tables.longs(0, 4, 12));
            for (int round = 0; round < 6; round++) {
                for (int step = 0; step < 25; step++) {
                    change(table, random);
                }
                assertNamedInAnyOrder(table, random);
                expireAndCompare(table, random);
            }
            table.assertSound();
        }
    }

    private static void change(TestTable table, Random random) {
        Manifest latest = table.latest();
        List<String> names = latest.schema().names();
        String column = names.get(1 + random.nextInt(names.size() - 1));
        String newName = "n" + latest.version();
        Fragment fragment = latest.fragments()
                .from(random.nextInt(latest.fragments().size()))
                .next();
        long id = fragment.id();
        List<Long> versions = table.versions();
        long version = versions.get(random.nextInt(versions.size()));
        String columns = names.stream().map(name -> name + " int64").collect(Collectors.joining(", "));
        switch (random.nextInt(30)) {
            case 0, 1, 2 -> {
                if (fragment.liveRows() > 1 || latest.fragments().size() > 1) {
                    table.delete(id, random.nextInt((int) fragment.physicalRows()));
                }
            }
            case 3, 4, 5 -> table.fill(id, column, 7);
            case 6, 7, 8, 9 ->
                Tables.commit(table.writer, draft -> {
                    if (draft.takesOverlays()) {
                        TestTable.overlay(draft, id, column, 1 + random.nextInt(3), 1);
                    }
                });
            case 10 -> Tables.addMultiple(table.writer, newName, 2);
            case 11 -> table.writer.addColumns(Schemas.parse(newName + " int64").toArrow());
            case 12 -> table.writer.dropColumns(names.size() > 3 ? List.of(column) : List.of());
            case 13 -> table.writer.group("g" + random.nextInt(4) + ":" + column);
            case 14 -> table.writer.restore(version);
            case 15 -> table.maintenance().createTag("t" + random.nextLong(Long.MAX_VALUE), version);
            case 16 -> table.maintenance().compact(CompactionOptions.defaults().withTargetRows(8), Progress.NONE);
            case 17 -> {
                if (latest.groups() != null) {
                    Tables.commit(table.writer, Draft::upgrade);
                }
            }
            case 18 -> {
                switch (random.nextInt(6)) {
                    case 0 -> table.writer.ungroup();
                    case 1 ->
                        Tables.write(
                                table.writer,
                                RowWrites.Intent.OVERWRITE,
                                TableOptions.defaults(),
                                columns,
                                Tables.longs(0, 4, names.size()));
                    default -> table.writer.group("auto");
                }
            }
            case 19 -> {
                if (latest.fragments().size() > 1) {
                    Tables.commit(table.writer, draft -> draft.removeFragment(id));
                }
            }
            default -> Tables.append(table.writer, columns, Tables.longs(0, 4, names.size()));
        }
    }

    private static void assertNamedInAnyOrder(TestTable table, Random random) {
        TableContext context = table.writer.context();
        List<ManifestLocation> versions = new ArrayList<>(context.log().all());
        Collections.shuffle(versions, random);
        Set<String> named = new HashSet<>();
        Set<String> expected = new HashSet<>();
        UsedFiles use = new UsedFiles(context, (key, own) -> named.add(key));
        for (ManifestLocation at : versions) {
            assertThat(use.visit(at.key(), context.history().load(at))).isTrue();
            expected.addAll(reference(context, at.version()));
            assertThat(named).as("after version %d", at.version()).isEqualTo(expected);
        }
    }

    private static void expireAndCompare(TestTable table, Random random) {
        table.maintenance().tags().stream()
                .filter(tag -> random.nextBoolean())
                .forEach(tag -> table.maintenance().deleteTag(tag.name()));
        Set<String> usedBefore = reference(table);
        Set<String> expected = objects(table);
        boolean sweep = random.nextInt(3) == 0;
        Retention retention = Retention.of(1 + random.nextInt(12), null).withOrphanAge(Duration.ZERO);
        try (TableHandle uncached = table.open(0)) {
            new Expiry(uncached.context(), retention, Progress.NONE).run(List.of(), sweep, false);
        }
        Set<String> used = reference(table);
        expected.removeIf(key -> !used.contains(key) && (sweep || usedBefore.contains(key)));
        assertThat(objects(table)).isEqualTo(expected).containsAll(used);
    }

    private static Set<String> objects(TestTable table) {
        return table.files("").stream().filter(Inventory::isRemovable).collect(Collectors.toCollection(HashSet::new));
    }

    private static Set<String> reference(TestTable table) {
        return table.versions().stream()
                .flatMap(version -> reference(table.writer.context(), version).stream())
                .collect(Collectors.toSet());
    }

    private static Set<String> reference(TableContext table, long version) {
        Manifest manifest = table.manifest(version);
        Set<String> keys = new HashSet<>();
        manifest.transactionKey().ifPresent(keys::add);
        manifest.fragments().visitPages(keys::add);
        ColumnGroups groups = manifest.groups();
        if (groups != null) {
            groups.refs().forEach(group -> keys.addAll(table.groupManifests().keysOf(group)));
            Optional.ofNullable(groups.schemaBase()).ifPresent(base -> keys.add(base.key()));
        }
        FileResolver resolver = table.resolver(manifest, manifest.schema());
        for (Fragment fragment : manifest.fragments()) {
            fragment.rootFiles().forEach(file -> keys.add(file.key()));
            resolver.filesOf(fragment).forEach(file -> keys.add(file.key()));
            keys.addAll(fragment.lineage().storedKeys());
            Optional.ofNullable(fragment.deletion()).ifPresent(file -> keys.add(file.key(fragment.id())));
        }
        return keys;
    }

    @Test
    void aSweepReadsEachPageOnceAndFindsOrphanedOnes() {
        try (TestTable table = TestTable.paged(directory, true, 60);
                TableHandle fresh = table.open(Long.MAX_VALUE)) {
            List<String> orphans = List.of("_pages/x.page", "_pages/x.rows", "_pages/x.schema");
            orphans.forEach(key -> table.store.put(key, new byte[1]));
            table.store.reset();
            ExpiryResult result = fresh.maintenance()
                    .expire(Retention.of(40, null).withOrphanAge(Duration.ZERO), false, Progress.NONE);
            assertThat(table.store.requests(Kind.GET, "_pages/"))
                    .isEqualTo(table.store.keys(Kind.GET, "_pages/").size());
            assertThat(table.store.keys(Kind.GET, "_pages/")).noneMatch(key -> key.endsWith(".rows"));
            assertThat(result.files()).containsAll(orphans);
            assertThat(objects(table)).isEqualTo(reference(table));
        }
    }

    /** With no cache, the requests show every look at a page. */
    @Test
    void aLongHistoryCostsWhatChangedInIt() {
        try (TestTable table = large(directory);
                TableHandle uncached = table.open(0)) {
            long pages = table.files("_pages").size();
            IntStream.range(0, 40).forEach(i -> table.delete(100L * i, 1));
            table.store.reset();
            assertThat(uncached.maintenance()
                            .expire(Retention.of(20, null), false, Progress.NONE)
                            .versions())
                    .hasSizeGreaterThanOrEqualTo(20);
            assertThat(table.store.requests(Kind.GET, "_pages/")).isLessThan(3 * pages);
        }
    }

    @Test
    void routineExpiryReadsEveryPageOnlyBeforeADataFileGoes() {
        try (TestTable table = large(directory);
                TableHandle fresh = table.open(Long.MAX_VALUE)) {
            long pages = table.files("_pages").size();
            for (int offset = 0; offset < 5; offset++) {
                table.delete(7, offset);
                table.append(10);
            }
            table.store.reset();
            Expiry deletions = new Expiry(fresh.context(), ONE, Progress.NONE);
            assertThat(deletions.run(List.of(), false, false).files())
                    .filteredOn(key -> key.startsWith("_deletions/"))
                    .hasSize(4);
            assertThat(table.store.requests(Kind.GET, "_pages/")).isLessThan(pages / 4);
            assertThat(deletions.pagedFragmentsRead()).isZero();

            // Nearly all fragments name the first one's file, so it must outlive that fragment.
            String shared = filesOf(table, 0).get(0).key();
            String own = filesOf(table, table.latest().maxFragmentId()).get(0).key();
            Tables.commit(table.writer, draft -> {
                draft.removeFragment(0);
                draft.removeFragment(draft.base().maxFragmentId());
            });
            Expiry files = new Expiry(fresh.context(), ONE, Progress.NONE);
            assertThat(files.run(List.of(), false, false).files()).contains(own).doesNotContain(shared);
            assertThat(files.pagedFragmentsRead()).isGreaterThan(4000);
        }
    }

    @Test
    void aSinkRestsAfterReadingEveryPage() {
        try (TestTable table = large(directory, 60_000);
                BufferAllocator allocator = Allocators.create();
                BackgroundMaintenance sink = table.inBackground(
                        new BackgroundMaintenance.Settings(false, ONE, null, Duration.ZERO), allocator)) {
            List<Integer> kept = new ArrayList<>();
            for (int commit = 0; commit <= 60; commit++) {
                sink.tick(Long.MAX_VALUE);
                sink.awaitIdle();
                kept.add(table.versions().size());
                Tables.commit(table.writer, draft -> draft.setConfig("version", "v" + draft.version()));
            }
            assertThat(kept.subList(0, 4)).containsExactly(1, 2, 3, 4);
            assertThat(kept.subList(4, kept.size())).contains(1);
            assertThat(sink.failures()).isZero();
        }
    }

    @Test
    void aJournalOfManyFilesIsSpreadOverObjects() {
        try (FailingStore store = FailingStore.over(directory)) {
            List<String> files = IntStream.rangeClosed(0, ExpiryJournal.FILES_PER_OBJECT)
                    .mapToObj(i -> "data/" + i + ".lance")
                    .toList();
            ExpiryJournal journal = ExpiryJournal.tryWrite(store, List.of(3L), files);
            Set<String> read = new HashSet<>();
            assertThat(ExpiryJournal.readAll(store, read::add))
                    .extracting(ExpiryJournal::versions)
                    .containsExactly(List.of(3L), List.of(3L));
            assertThat(read.equals(new HashSet<>(files))).isTrue();
            journal.delete(store);
            assertThat(store.listNames("_expiry")).isEmpty();

            AtomicInteger puts = new AtomicInteger();
            store.failAlways(When.BEFORE, request -> request.kind() == Kind.PUT && puts.incrementAndGet() > 1);
            assertThat(ExpiryJournal.tryWrite(store, List.of(3L), files)).isNull();
            assertThat(store.listNames("_expiry")).isEmpty();
        }
    }

    @Test
    void anotherExpiryMayRemoveTheVersionThatItComparesWith() {
        for (int request = 1, fired = 1; fired > 0; request += 3) {
            try (TestTable table = TestTable.paged(directory.resolve("t" + request), false, 8);
                    TableHandle uncached = table.open(0)) {
                table.delete(0, 1);
                table.fill(1, "c1", 5);
                List<List<Object>> rows = table.rows();
                AtomicInteger rivals = new AtomicInteger();
                table.store.onCall(request, When.BEFORE, asked -> asked.is(Kind.GET, "_pages/"), () -> {
                    rivals.incrementAndGet();
                    table.compact();
                    table.expire(1);
                });
                new Expiry(uncached.context(), Retention.of(3, null), Progress.NONE).run(List.of(), false, false);
                table.store.heal();
                fired = rivals.get();
                table.assertSound();
                assertThat(table.rows()).isEqualTo(rows);
            }
        }
    }

    private static TestTable large(Path directory) {
        return large(directory, 4000);
    }

    /** Makes one version, of that many copies of a fragment, with 16 in a page. */
    static TestTable large(Path directory, int copies) {
        TestTable table = new TestTable(TestTable.storeAt(directory), new LayoutLimits(2, 1024, 1024, 16))
                .create("all:id,c1,c2", false, 1);
        Fragment copy = Fragment.unassigned(10, filesOf(table, 0).get(0));
        Tables.commit(table.writer, draft -> IntStream.range(0, copies).forEach(i -> draft.addFragment(copy)));
        table.expire(1);
        return table;
    }

    static List<DataFile> filesOf(TestTable table, long fragment) {
        Manifest latest = table.latest();
        return table.writer.context().resolver(latest, latest.schema()).filesOf(latest.fragment(fragment));
    }
}
