package io.flinklance.internal.table.mutate.upsert;

import static io.flinklance.internal.table.mutate.upsert.RandomUpserts.lineageBytes;
import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.internal.table.mutate.LooseFile;
import io.flinklance.internal.table.mutate.MutatedTable;
import io.flinklance.internal.table.mutate.MutationTestBase;
import io.flinklance.internal.table.mutate.fill.Filler;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.internal.table.scan.ScanTask;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.table.RowBatches;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.ArrowFiles;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.LanceDb;
import io.flinklance.testing.RandomData;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.Tables;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

/** Random upserts into tables with stable row ids. */
class UpsertRowIdsTest extends MutationTestBase {
    private static final String[] WITH_LINEAGE = {
        "id", "c1", "_rowid", "_row_created_at_version", "_row_last_updated_at_version"
    };

    private final Random random = new Random(1);
    private final Map<Long, Tracked> model = new HashMap<>();
    private long nextRowId;

    private record Tracked(long value, long rowId, long createdAt, long updatedAt) {}

    /** The shares of updates run from a few to all, in tables that were loaded at once or have grown. */
    @ParameterizedTest
    @CsvSource({"2000, 2000, 10000", "2000, 2000, 100000", "20000, 2000, 40000", "20000, 2000, 20000", "50, 50, 500"})
    void theyAreNoLargerThanLance12sForTheSameHistory(int loaded, int rowsEach, int keys, @TempDir Path directory)
            throws IOException {
        List<List<List<Object>>> history = new ArrayList<>(List.of(Tables.longs(0, loaded, 2)));
        List<Path> files = new ArrayList<>();
        for (int version = 0; version <= 12; version++) {
            history.add(RandomUpserts.rows(random, rowsEach, keys));
            files.add(directory.resolve(version + ".arrow"));
            try (VectorSchemaRoot batch =
                    ArrowAssert.batch(table.allocator, Schemas.parse(COLUMNS), history.get(version))) {
                ArrowFiles.write(files.get(version), batch, null);
            }
        }
        Path theirs = directory.resolve("theirs.lance");
        LanceDb.Table lance = LanceDb.LANCE12.at(theirs).upsertHistory("id", files);
        RandomUpserts.create(table.other, "flat", COLUMNS, history.get(0));
        Upserter upserter = table.upserter();

        try (TableHandle other = Tables.handle(theirs)) {
            for (int version = 2; version <= files.size(); version++) {
                table.upsert(upserter, table.upserts(COLUMNS, history.get(version - 1)));
                assertThat(lineageBytes(table.manifest()))
                        .isLessThanOrEqualTo(lineageBytes(other.context().manifest(version)));
            }
            lance.optimize();
            compact();
            assertThat(table.values("c1")).isEqualTo(MutatedTable.byId(Tables.rows(other.latest())));
            assertThat(lineageBytes(table.manifest()))
                    .isLessThanOrEqualTo(lineageBytes(other.context().latest()));
        }
    }

    @Test
    void lance7ReadsUpdatesAndCompactsThem() {
        writeEveryForm();
        assertThat(tracked(table.stock.rows(WITH_LINEAGE))).isEqualTo(model);
        table.stock.createIndex("id");
        assertThat(tracked(table.stock.query("id >= 900 AND id < 1300", WITH_LINEAGE)))
                .isEqualTo(modelOf(900, 1300));

        List<List<Object>> rows = modelOf(0, 400).keySet().stream()
                .map(id -> List.<Object>of(id, -id))
                .toList();
        table.stock.upsert("id", rows);
        note(rows);
        table.stock.compact();

        assertThat(tracked(table.stock.rows(WITH_LINEAGE))).isEqualTo(model);
        assertThat(stored()).isEqualTo(model);
    }

    /** Lance 7 lets the holes of one segment hide the ids of an earlier one, and would insert those keys again. */
    @ParameterizedTest
    @ValueSource(strings = {"rising ids last", "holes last", "compacted by Lance"})
    void lance7FindsEveryRowThroughItsIndexAfterACompaction(String history) {
        start("flat", 3000);
        Upserter upserter = table.upserter();
        List<List<Object>> rows =
                new ArrayList<>(RandomUpserts.rows(random, 700, history.contains("Lance") ? 4000 : 3000));
        if (history.startsWith("rising")) {
            rows.sort(Comparator.comparing(row -> (Long) row.get(0)));
        }
        upsert(upserter, rows);
        if (history.startsWith("holes")) {
            // This is the order that a compaction leaves when an upsert is committed while it copies.
            RoaringBitmap deleted = Deletions.read(
                    table.other.context(), List.of(), table.manifest().fragment(0));
            table.commit(draft -> draft.delete(
                    draft.rewrite(List.of(0L), List.of(draft.fragment(0))).get(0), deleted));
        }
        if (history.contains("Lance")) {
            table.stock.compact();
        } else {
            compact();
        }
        table.stock.createIndex("id");
        table.delete(List.of(
                (Long) rows.stream()
                        .filter(row -> (Long) row.get(0) < 3000)
                        .findFirst()
                        .orElseThrow()
                        .get(0),
                1500L));

        table.stock.upsert("id", Tables.longs(0, 3000, 2));

        assertThat(table.values("c1")).hasSameSizeAs(model);
    }

    @ParameterizedTest
    @EnumSource
    void newerLanceReadsUpdatesAndCompactsThem(LanceDb release) {
        LanceDb.Table lance = release.at(table.lancePath());
        writeEveryForm();
        assertThat(tracked(lance.select(WITH_LINEAGE))).isEqualTo(model);
        assertThat(lance.createIndex("id", LanceDb.IndexType.BTREE).query("id >= 900 AND id < 1300"))
                .extracting(row -> row.get(0))
                .containsExactlyInAnyOrderElementsOf(modelOf(900, 1300).keySet());

        lance.update("id < 400", "c1", "-id");
        note(modelOf(0, 400).keySet().stream()
                .map(id -> List.<Object>of(id, -id))
                .toList());
        lance.optimize();

        assertThat(tracked(lance.select(WITH_LINEAGE))).isEqualTo(model);
        assertThat(stored()).isEqualTo(model);
    }

    /** Leaves ranges, holes, bitmaps and arrays in a compacted fragment and beside it, with a sparse fill over both. */
    private void writeEveryForm() {
        start("flat", 6000);
        Upserter upserter = table.upserter();
        upsert(upserter, RandomUpserts.rows(random, 1500, 3000));
        upsert(upserter, RandomUpserts.rows(random, 120, 9000));
        upsert(upserter, RandomUpserts.rows(random, 4, 6000));
        compact();
        upsert(upserter, RandomUpserts.rows(random, 700, 12_000));
        upsert(upserter, RandomUpserts.rows(random, 4, 6000));
        List<Long> filled = List.of(3L, 950L, 951L, 5999L);
        Filler filler = table.filler(false);
        table.fill(filler, table.byKey("c1 int64", filled, id -> 7L));
        table.publishAll(filler);
        note(filled.stream().map(id -> List.<Object>of(id, 7L)).toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", "auto"})
    void sortedRowsKeepTheirIdentityThroughRepeatsRemovalsAndLostRaces(String layout) {
        start(layout, 500);
        append(500, 1000);
        note(Tables.longs(500, 1000, 2));
        Upserter upserter = table.upserter();
        for (int round = 0; round < 6; round++) {
            List<List<Object>> first = RandomUpserts.rows(random, 300, 1000);
            List<List<Object>> second = RandomUpserts.rows(random, 300, 1000);
            List<List<Object>> third = RandomUpserts.rows(random, 300, 1000);
            if (round % 2 == 1) {
                duringNextCommit(this::compact);
            }
            table.upsert(
                    upserter,
                    table.upserts(COLUMNS, first, List.of(row(second.get(0).get(0))), second),
                    table.upserts(COLUMNS, third));
            List.of(first, second, third).forEach(this::note);
            assertThat(stored()).isEqualTo(model);
            assertThat(RowIdCodec.rowIds(table.manifest().fragments().last())[0])
                    .isEqualTo(third.stream()
                            .mapToLong(row -> (Long) row.get(0))
                            .max()
                            .orElseThrow());
        }
    }

    @Test
    void aCopyIsMadeOnceAndTakesThePlaceOfTheWrittenFile() {
        start("flat", 1000);
        UpsertPart part = table.upserts(COLUMNS, RandomUpserts.rows(random, 300, 2000));
        duringNextCommit(() -> append(5000, 5001));

        table.upsert(table.upserter(), part);

        assertThat(table.store.listNames("data"))
                .containsExactlyInAnyOrderElementsOf(table.manifest().fragments().stream()
                        .map(fragment -> fragment.rootFiles().get(0).path())
                        .toList())
                .hasSize(3)
                .doesNotContain(
                        part.dataFiles().findFirst().orElseThrow().toDataFile().path());
    }

    @Test
    void aFailedCommitLeavesTheWrittenFileForTheNext() {
        start("flat", 1000);
        List<List<Object>> rows = RandomUpserts.rows(random, 300, 2000);
        UpsertPart part = table.upserts(COLUMNS, rows);
        Upserter upserter = table.upserter();
        table.store.failCall(1, FailingStore.When.BEFORE, request -> request.is(Kind.PUT, "_transactions/"));
        assertThatThrownBy(() -> table.upsert(upserter, part)).isInstanceOf(StorageException.class);

        table.upsert(upserter, part);

        note(rows);
        assertThat(stored()).isEqualTo(model);
    }

    @Test
    void filesAreNotCopiedForFewBytes() {
        String columns = "id int64, c1 string";
        RandomUpserts.create(
                table.other,
                "flat",
                columns,
                LongStream.range(0, 100)
                        .mapToObj(id -> List.<Object>of(2 * id, ""))
                        .toList());
        Upserter upserter = table.upserter();
        List<List<Object>> large = LongStream.range(0, 40)
                .mapToObj(id -> List.<Object>of(id, text(40_000)))
                .toList();

        for (List<List<Object>> rows : List.of(large, List.of(List.<Object>of(9L, ""), List.<Object>of(2L, "")))) {
            UpsertPart part = table.upserts(columns, rows);
            table.upsert(upserter, part);
            assertThat(table.manifest().fragments().last().rootFiles().get(0).key())
                    .isEqualTo(part.dataFiles().findFirst().orElseThrow().key());
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
    void aCopyKeepsValuesOfEveryType(int seed) {
        RandomData data = new RandomData(seed, FileVersion.V2_2);
        LanceSchema values = data.withEncodingRequests(data.schema(4, 2));
        LanceSchema schema = WriteSchema.of(
                        null,
                        values.withFields(Stream.concat(
                                        Stream.of(LanceField.of(1000, "id", "int64", true)), values.fields().stream())
                                .toList()))
                .schema();
        Iterator<List<Object>> drawn = data.rows(values, 400).iterator();
        List<List<Object>> rows = LongStream.range(0, 400)
                .mapToObj(id ->
                        Stream.concat(Stream.of(id), drawn.next().stream()).toList())
                .toList();
        List<List<Object>> even =
                rows.stream().filter(row -> (Long) row.get(0) % 2 == 0).toList();
        try (VectorSchemaRoot batch = ArrowAssert.batch(table.allocator, schema, even)) {
            RowWrites.write(
                    table.other.context(),
                    RowWrites.Intent.CREATE,
                    RowBatches.of(batch),
                    TableOptions.defaults().withStableRowIds().withFileVersion("2.2"));
        }
        UpsertPart part = table.upserts(table.manifest().schema(), rows);
        LooseFile written = part.dataFiles().findFirst().orElseThrow();
        Fragment asWritten = Fragment.unassigned(written.rows(), written.toDataFile());
        List<List<Object>> expected = new ArrayList<>();
        try (FragmentReader reader = new FragmentReader(
                table.other.context(),
                ScanTask.of(
                        table.manifest(),
                        asWritten,
                        asWritten.rootFiles(),
                        table.manifest().schema()),
                table.allocator)) {
            reader.selectRange(0, written.rows()).forEach(batch -> expected.addAll(ArrowAssert.rows(batch.columns())));
        }

        table.upsert(table.upserter(), part);

        assertThat(Tables.rows(table.other.latest()))
                .containsExactlyInAnyOrderElementsOf(expected)
                .hasSize(400)
                .startsWith(expected.get(398));
    }

    @Test
    void aFileLargerThanTheMemoryIsSortedInParts() {
        String columns = "id int64, c1 string";
        RandomUpserts.create(
                table.other,
                "flat",
                columns,
                LongStream.range(0, 5000)
                        .mapToObj(id -> List.<Object>of(2 * id, ""))
                        .toList());
        List<List<Object>> rows = new ArrayList<>(LongStream.range(0, 10_000)
                .mapToObj(id -> List.<Object>of(id, text(1500)))
                .toList());
        Collections.shuffle(rows, random);

        table.upsert(table.upserter(), table.upserts(columns, rows));

        assertThat(table.values("c1")).isEqualTo(MutatedTable.byId(rows));
        long[] createdAt = RowIdCodec.createdAt(table.manifest().fragments().last());
        assertThat(IntStream.range(1, createdAt.length)
                        .filter(i -> createdAt[i] < createdAt[i - 1])
                        .count())
                .isBetween(1L, 4L);
        assertThat(table.stock.rows("id", "_rowid"))
                .allMatch(row ->
                        (Long) row.get(0) % 2 == 1 || (Long) row.get(0) == 2 * ((Number) row.get(1)).longValue());
    }

    @Test
    void aGroupedTableWritesMetadataInProportionToTheCommit() {
        start("auto", 100_000);
        Upserter upserter = table.upserter();
        for (int commit = 0; commit < 8; commit++) {
            assertThat(metadataBytesOf(upserter, 20_000)).isLessThan(4 * 20_000);
        }
        assertThat(table.manifest().fragments().stream()
                        .mapToLong(fragment -> fragment.lineage().rowIds().size())
                        .sum())
                .isGreaterThan(200_000);

        for (int commit = 0; commit < 200; commit++) {
            assertThat(metadataBytesOf(upserter, 10)).isLessThan(40_000);
        }
    }

    @Test
    void aSparseFillAddsBytesForItsCellsAlone() {
        start("flat", 50_000);
        long before = lineageBytes(table.manifest());
        Filler filler = table.filler(false);

        table.fill(filler, table.byKey("c1 int64", List.of(20_000L, 40_000L), id -> 7L));
        table.publishAll(filler);

        note(List.of(List.of(20_000L, 7L), List.of(40_000L, 7L)));
        assertThat(stored()).isEqualTo(model);
        assertThat(lineageBytes(table.manifest()) - before).isLessThan(2 * 24);
    }

    private long metadataBytesOf(Upserter upserter, int rows) {
        UpsertPart part = table.upserts(COLUMNS, RandomUpserts.rows(random, rows, 120_000));
        table.store.reset();
        table.upsert(upserter, part);
        return table.store.bytesWritten("_") - table.store.bytesWritten("_deletions/");
    }

    private String text(int length) {
        return random.ints(length, '0', 'z')
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
    }

    private void start(String layout, int rows) {
        RandomUpserts.create(table.other, layout, COLUMNS, Tables.longs(0, rows, 2));
        note(Tables.longs(0, rows, 2));
    }

    private void upsert(Upserter upserter, List<List<Object>> rows) {
        table.upsert(upserter, table.upserts(COLUMNS, rows));
        note(rows);
    }

    private void compact() {
        table.other.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
    }

    /** Notes that the newest version wrote these rows. */
    private void note(List<List<Object>> rows) {
        long version = table.manifest().version();
        for (List<Object> row : rows) {
            long value = (Long) row.get(1);
            model.compute(
                    (Long) row.get(0),
                    (id, old) -> old == null
                            ? new Tracked(value, nextRowId++, version, version)
                            : new Tracked(value, old.rowId(), old.createdAt(), version));
        }
    }

    private Map<Long, Tracked> modelOf(long fromId, long toId) {
        return LongStream.range(fromId, toId).boxed().collect(Collectors.toMap(id -> id, model::get));
    }

    private static Map<Long, Tracked> tracked(List<List<Object>> rows) {
        return rows.stream()
                .map(row -> row.stream()
                        .mapToLong(value -> ((Number) value).longValue())
                        .toArray())
                .collect(Collectors.toMap(row -> row[0], row -> new Tracked(row[1], row[2], row[3], row[4])));
    }

    private Map<Long, Tracked> stored() {
        Manifest manifest = table.manifest();
        Iterator<List<Object>> values = Tables.rows(table.other.latest()).iterator();
        List<List<Object>> rows = new ArrayList<>();
        for (Fragment fragment : manifest.fragments()) {
            long[] ids = RowIdCodec.rowIds(fragment);
            long[] createdAt = RowIdCodec.createdAt(fragment);
            long[] updatedAt = RowIdCodec.updatedAt(fragment);
            RoaringBitmap deleted = Deletions.read(table.other.context(), manifest.basePaths(), fragment);
            for (int offset : RoaringBitmap.flip(deleted, 0L, fragment.physicalRows())) {
                List<Object> row = values.next();
                rows.add(List.of(row.get(0), row.get(1), ids[offset], createdAt[offset], updatedAt[offset]));
            }
        }
        return tracked(rows);
    }
}
