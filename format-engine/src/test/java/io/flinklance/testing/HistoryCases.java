package io.flinklance.testing;

import static io.flinklance.testing.ArrowAssert.row;

import io.flinklance.internal.arrow.Allocators;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.lance.CommitBuilder;
import org.lance.Transaction;
import org.lance.WriteParams;
import org.lance.index.DistanceType;
import org.lance.index.IndexOptions;
import org.lance.index.IndexParams;
import org.lance.index.IndexType;
import org.lance.index.vector.VectorIndexParams;
import org.lance.merge.MergeInsertParams;
import org.lance.merge.MergeInsertParams.WhenNotMatched;
import org.lance.operation.UpdateConfig;
import org.lance.operation.UpdateMap;

/** Tables of several versions, which between them have each kind of commit. The column {@code id} is a key in all. */
final class HistoryCases {
    private static final String COLUMNS =
            "id int64 not null, name string, qty int32, tags list<string>, vector fixed_size_list:float:4";
    private static final List<String> NAMES = List.of("id", "name", "qty", "tags", "vector");

    private HistoryCases() {}

    static void define() {
        appends();
        deletes();
        updates();
        schemaChanges();
        upkeep();
    }

    private static void define(String name, String variants, Consumer<StockLance> steps) {
        GeneratedCorpus.define("history-" + name, variants, (lance, target) -> steps.accept(lance));
    }

    private static void appends() {
        define("appends", "2.0 2.1 2.2 2.2-stable", lance -> threeFragments(lance));
        define("empty-start", "2.2", lance -> lance.create(COLUMNS, List.of()).append(rows(0, 10)));
        define(
                "several-fragments",
                "2.1",
                lance ->
                        lance.withMaxRowsPerFile(8).create(COLUMNS, rows(0, 30)).append(rows(30, 50)));
        define("append-partial", "2.0 2.2", lance -> {
            lance.create(COLUMNS, rows(0, 10));
            withBatch("id int64 not null, qty int32", each(10, 20, id -> row(id, -id)), lance::append);
            lance.append(rows(20, 30));
        });
        define("v1-names", "2.2", lance -> {
            WriteParams params = new WriteParams.Builder()
                    .withDataStorageVersion("2.2")
                    .withEnableV2ManifestPaths(false)
                    .build();
            lance.createEmpty(COLUMNS, params);
            // Past version 10 the order of the names is no longer that of the versions.
            IntStream.range(0, 10).forEach(i -> lance.append(rows(2 * i, 2 * i + 2)));
        });
        define(
                "overwrite",
                "2.0 2.1-stable 2.2",
                lance -> lance.create(COLUMNS, rows(0, 20))
                        .overwrite(COLUMNS, rows(10, 30))
                        .append(rows(30, 35))
                        .overwrite("id int64 not null, other double", each(100, 110, id -> row(id, id / 4.0))));
        define(
                "restore",
                "2.0 2.2 2.2-stable",
                lance -> threeFragments(lance)
                        .delete("id % 7 = 0")
                        .restore(2)
                        .append(rows(100, 110))
                        .restore(1)
                        .append(rows(110, 120)));
    }

    private static void deletes() {
        define(
                "delete-few",
                "2.1 2.2 2.2-stable",
                lance -> threeFragments(lance)
                        .delete("id IN (1, 25)")
                        .delete("id = 2")
                        .delete("id < 0")
                        .append(rows(60, 70)));
        define(
                "delete-fragments",
                "2.1-stable 2.2",
                lance -> threeFragments(lance)
                        .delete("id < 20")
                        .delete("id >= 40")
                        .append(rows(60, 70))
                        .delete("id >= 0")
                        .append(rows(70, 80)));
        // Lance keeps more than 5,000 deleted rows of a fragment as a bitmap.
        define(
                "delete-many",
                "2.2",
                lance -> lance.create("id int64 not null", each(0, 8000, id -> row(id)))
                        .delete("id % 3 > 0")
                        .delete("id BETWEEN 1000 AND 7000"));
    }

    private static void updates() {
        define(
                "update",
                "2.0 2.2 2.2-stable",
                lance -> threeFragments(lance)
                        .update(NAMES, each(0, 9, i -> values(7 * i, 1)))
                        .update(NAMES, each(20, 40, id -> values(id, 2)))
                        .update(NAMES, each(0, 4, i -> values(14 * i, 3)))
                        .compact());
        define("upsert", "2.1 2.2 2.2-stable", lance -> {
            threeFragments(lance).upsert("id", each(50, 70, id -> values(id, 1)));
            MergeInsertParams insertOnly = new MergeInsertParams(List.of("id"));
            withBatch(COLUMNS, each(65, 75, id -> values(id, 2)), batch -> lance.mergeInsert(insertOnly, batch));
            MergeInsertParams deleteTheRest = new MergeInsertParams(List.of("id"))
                    .withMatchedUpdateAll()
                    .withNotMatched(WhenNotMatched.DoNothing)
                    .withNotMatchedBySourceDelete();
            withBatch(COLUMNS, each(10, 55, id -> values(id, 3)), batch -> lance.mergeInsert(deleteTheRest, batch));
        });
        define(
                "upsert-partial",
                "2.1 2.2",
                lance -> threeFragments(lance)
                        .update(List.of("id", "qty"), each(15, 30, id -> row(id, -id)))
                        .update(List.of("id", "name"), each(25, 45, id -> row(id, "renamed " + id))));
        define(
                "upsert-partial-indexed",
                "2.2 2.2-stable",
                lance -> threeFragments(lance)
                        .createIndex("id")
                        .update(List.of("id", "qty"), each(0, 15, i -> row(4 * i, -i)))
                        .append(rows(60, 70)));
    }

    private static void schemaChanges() {
        define(
                "add-columns",
                "2.0 2.1 2.2",
                lance -> lance.create(COLUMNS, rows(0, 20))
                        .append(rows(20, 40))
                        .delete("id % 6 = 1")
                        .addColumn("twice", "id * 2")
                        .append(each(40, 50, id -> row(id, "wider", 1, List.of(), vector(id), 2 * id)))
                        .addNullColumns("note string")
                        .append(each(50, 60, id -> row(id, "widest", 2, null, vector(id), 2 * id, "note " + id))));
        define(
                "alter-columns",
                "2.0 2.1 2.2",
                lance -> lance.create(COLUMNS, rows(0, 20))
                        .dropColumn("tags")
                        .renameColumn("name", "title")
                        .append(each(20, 30, id -> row(id, "title " + id, id, vector(id))))
                        .castColumn("qty", "Int64")
                        .addColumn("tags", "id + 1"));
        define(
                "alter-nested",
                "2.0 2.2",
                lance -> lance.create(
                                "id int64 not null, point struct<x int32, y string, z double>",
                                each(0, 10, id -> row(id, row(id, "y" + id, id / 2.0))))
                        .dropColumn("point.y")
                        .renameColumn("point.z", "height")
                        .append(each(10, 20, id -> row(id, row(id, id / 2.0)))));
        define("metadata-only", "2.2", lance -> {
            lance.create(COLUMNS, rows(0, 10));
            setFieldMetadata(lance, 2, "unit", "pieces");
            lance.append(rows(10, 20));
            setFieldMetadata(lance, 0, "lance-schema:unenforced-primary-key", "true");
            lance.append(rows(20, 30));
        });
    }

    private static void upkeep() {
        define(
                "compaction",
                "2.0 2.2 2.2-stable",
                lance -> threeFragments(lance)
                        .compact()
                        .append(rows(60, 70))
                        .delete("id % 4 = 0")
                        .compact()
                        .append(rows(70, 80)));
        define("cleanup", "2.2", lance -> threeFragments(lance).delete("id < 5").cleanupBefore(3));
        define(
                "cleanup-gap",
                "2.1",
                lance -> threeFragments(lance)
                        .append(rows(60, 70))
                        .tag("kept", 1)
                        .cleanupBefore(3));
        define(
                "tags",
                "2.2",
                lance -> threeFragments(lance)
                        .tag("first", 1)
                        .tag("also_first", 1)
                        .tag("release-1.0", 3));
        define("config", "2.0", lance -> {
            lance.create(COLUMNS, rows(0, 10));
            commit(lance, UpdateConfig.builder().configUpdates(setting("owner", "a team")));
            lance.append(rows(10, 20));
        });
        define("indexes", "2.0 2.2", lance -> {
            IndexParams vectors = IndexParams.builder()
                    .setVectorIndexParams(VectorIndexParams.ivfFlat(2, DistanceType.L2))
                    .build();
            threeFragments(lance)
                    .createIndex("id")
                    .createIndex("qty", IndexType.BITMAP)
                    .append(rows(60, 70))
                    .run(dataset ->
                            dataset.createIndex(IndexOptions.builder(List.of("vector"), IndexType.VECTOR, vectors)
                                    .build()))
                    .append(rows(70, 80));
        });
    }

    private static void setFieldMetadata(StockLance lance, int fieldId, String key, String value) {
        commit(lance, UpdateConfig.builder().fieldMetadataUpdates(Map.of(fieldId, setting(key, value))));
    }

    private static UpdateMap setting(String key, String value) {
        return UpdateMap.builder().updates(Map.of(key, value)).build();
    }

    private static void commit(StockLance lance, UpdateConfig.Builder change) {
        lance.run(dataset -> {
            try (Transaction transaction = new Transaction(dataset.version(), change.build())) {
                new CommitBuilder(dataset).execute(transaction).close();
            }
        });
    }

    private static StockLance threeFragments(StockLance lance) {
        return lance.create(COLUMNS, rows(0, 20)).append(rows(20, 40)).append(rows(40, 60));
    }

    private static List<List<Object>> rows(int from, int to) {
        return each(from, to, id -> values(id, 0));
    }

    private static List<Object> values(int id, int revision) {
        return row(
                id,
                id % 5 == 4 ? null : "item " + id + "." + revision,
                id % 7 + 100 * revision,
                id % 9 == 8 ? null : List.of("red", "green", "blue").subList(0, id % 4),
                vector(id));
    }

    private static List<Float> vector(int id) {
        return List.of((float) id, id % 3f, -id / 8f, 1f);
    }

    private static List<List<Object>> each(int from, int to, IntFunction<List<Object>> row) {
        return IntStream.range(from, to).mapToObj(row).toList();
    }

    private static void withBatch(String columns, List<List<Object>> rows, Consumer<VectorSchemaRoot> action) {
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch = PlainRows.toArrow(PlainRows.schema(columns), rows, allocator)) {
            action.accept(batch);
        }
    }
}
