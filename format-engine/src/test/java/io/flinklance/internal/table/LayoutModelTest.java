package io.flinklance.internal.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.Request;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.FragmentWriter;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.internal.table.scan.ScanSpec;
import io.flinklance.internal.table.scan.TableScan;
import io.flinklance.table.LanceTable;
import io.flinklance.table.Snapshot;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

/** Applies one random history to a flat table, a grouped table and a model, and compares every version. */
class LayoutModelTest {
    private static final int STEPS = 45;

    @TempDir
    Path directory;

    private Random random;
    private final List<Subject> subjects = new ArrayList<>();
    private final List<State> history = new ArrayList<>();
    private List<String> columns = new ArrayList<>(List.of("id", "c1", "c2", "c3"));
    private Map<Long, Map<String, Long>> rows = new LinkedHashMap<>();
    private long nextId;
    private int nextName = 4;

    private record State(List<String> columns, Map<Long, Map<String, Long>> rows) {
        List<List<Object>> asRows() {
            return rows.values().stream()
                    .map(row -> columns.stream().<Object>map(row::get).toList())
                    .toList();
        }
    }

    /** Which state of the history each version must hold. */
    private record Subject(
            FailingStore store, TableHandle table, TableHandle rival, NavigableMap<Long, Integer> states) {}

    @AfterEach
    void close() {
        subjects.forEach(subject -> {
            subject.table().close();
            subject.rival().close();
        });
    }

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void everyVersionIsEqual(long seed) {
        random = new Random(seed);
        List<List<Object>> first = newRows(columns);
        for (String layout : List.of("flat", seed % 2 == 0 ? "auto" : "a:id,c1;b:c2")) {
            Path path = directory.resolve("t" + subjects.size());
            FailingStore store = FailingStore.over(path);
            Subject subject = new Subject(store, Tables.handle(store), Tables.handle(path), new TreeMap<>());
            subjects.add(subject);
            TableOptions options = seed % 3 == 0 ? TableOptions.defaults().withStableRowIds() : TableOptions.defaults();
            Tables.write(
                    subject.table(),
                    RowWrites.Intent.CREATE,
                    layout.equals("flat") ? options : options.withColumnGroups(layout),
                    schemaOf(columns),
                    first);
        }
        each(table -> {});
        for (int i = 0; i < STEPS; i++) {
            step();
        }
        for (int i = 0; i < subjects.size(); i++) {
            try (LanceTable fresh = Tables.handle(directory.resolve("t" + i))) {
                for (Snapshot snapshot : fresh.snapshots().list()) {
                    State expected = history.get(subjects.get(i)
                            .states()
                            .floorEntry(snapshot.version())
                            .getValue());
                    assertThat(snapshot.manifest().schema().getFields())
                            .extracting(Field::getName)
                            .isEqualTo(expected.columns());
                    assertThat(Tables.rows(snapshot.checkout()))
                            .as("%s", snapshot)
                            .isEqualTo(expected.asRows());
                }
            }
        }
    }

    private void step() {
        String column = columns.size() > 1 ? columns.get(1 + random.nextInt(columns.size() - 1)) : null;
        TableHandle grouped = subjects.get(1).table();
        switch (column == null ? 2 : random.nextInt(15)) {
            case 0, 1 -> append();
            case 2 -> {
                String name = newColumn();
                rows.forEach((id, row) -> row.put(name, 7 * id));
                each(table -> Tables.addMultiple(table, name, 7));
            }
            case 3 -> {
                String name = newColumn();
                each(table -> table.addColumns(Schemas.parse(name + " int64").toArrow()));
            }
            case 4, 5 -> fill(column);
            case 6 -> {
                columns.remove(column);
                rows.values().forEach(row -> row.remove(column));
                each(table -> table.dropColumns(List.of(column)));
            }
            case 7 -> {
                String name = "c" + nextName++;
                columns.set(columns.indexOf(column), name);
                rows.values().forEach(row -> row.put(name, row.remove(column)));
                each(table -> table.renameColumn(column, name));
            }
            case 8 -> delete();
            case 9 -> overwriteOrRestore();
            case 10 -> grouped.group(random.nextInt(3) == 0 ? "auto" : "g" + random.nextInt(3) + ":" + column);
            case 11 ->
                grouped.ungroup(grouped.latest().columnGroups().keySet().stream()
                        .limit(random.nextInt(3))
                        .toArray(String[]::new));
            case 12 ->
                Tables.commit(grouped, draft -> {
                    if (draft.base().groups() != null) {
                        draft.fold();
                    }
                });
            default -> appendBesideRival(column);
        }
    }

    private void each(Consumer<TableHandle> change) {
        subjects.forEach(subject -> change.accept(subject.table()));
        remember();
        subjects.forEach(
                subject -> subject.states().put(subject.table().latest().version(), history.size() - 1));
    }

    private void remember() {
        history.add(new State(List.copyOf(columns), copy(rows)));
    }

    private static Map<Long, Map<String, Long>> copy(Map<Long, Map<String, Long>> rows) {
        Map<Long, Map<String, Long>> copy = new LinkedHashMap<>();
        rows.forEach((id, row) -> copy.put(id, new HashMap<>(row)));
        return copy;
    }

    /** Often a name that was dropped before, to tempt old data back. */
    private String newColumn() {
        String old = "c" + (1 + random.nextInt(nextName - 1));
        columns.add(columns.contains(old) ? "c" + nextName++ : old);
        return columns.get(columns.size() - 1);
    }

    private List<List<Object>> newRows(List<String> written) {
        List<List<Object>> batch = new ArrayList<>();
        for (int i = 1 + random.nextInt(4); i > 0; i--) {
            Map<String, Long> row = new HashMap<>();
            written.forEach(name -> row.put(name, (long) random.nextInt(1000)));
            row.put("id", nextId);
            rows.put(nextId++, row);
            batch.add(written.stream().<Object>map(row::get).toList());
        }
        return batch;
    }

    private static String schemaOf(List<String> names) {
        return names.stream().map(name -> name + " int64").collect(Collectors.joining(", "));
    }

    private void append() {
        List<String> written = new ArrayList<>(columns.stream()
                .filter(c -> c.equals("id") || random.nextInt(4) > 0)
                .toList());
        if (random.nextInt(3) == 0) {
            written.add(newColumn());
        }
        Collections.shuffle(written, random);
        List<List<Object>> batch = newRows(written);
        each(table -> Tables.append(table, schemaOf(written), batch));
    }

    /** The rival drops a column, and regroups, between the append's files and its manifest. */
    private void appendBesideRival(String dropped) {
        List<String> written = List.copyOf(columns);
        columns.remove(dropped);
        rows.values().forEach(row -> row.remove(dropped));
        remember();
        int between = history.size() - 1;
        for (Subject subject : subjects) {
            subject.store()
                    .onCall(1, FailingStore.When.BEFORE, r -> r.is(Request.Kind.PUT_IF_ABSENT, "_versions/"), () -> {
                        subject.states().put(subject.rival().dropColumns(List.of(dropped)), between);
                        if (subject.equals(subjects.get(1))) {
                            subject.rival().group("auto");
                        }
                    });
        }
        List<List<Object>> batch = newRows(written);
        rows.values().forEach(row -> row.remove(dropped));
        each(table -> Tables.append(table, schemaOf(written), batch));
    }

    private void overwriteOrRestore() {
        if (random.nextBoolean()) {
            columns.removeIf(name -> !name.equals("id") && random.nextInt(3) == 0);
            newColumn();
            rows = new LinkedHashMap<>();
            List<List<Object>> batch = newRows(columns);
            each(table ->
                    Tables.write(table, RowWrites.Intent.OVERWRITE, TableOptions.defaults(), schemaOf(columns), batch));
            return;
        }
        List<Integer> reached = List.copyOf(subjects.get(0).states().values());
        int state = reached.get(random.nextInt(reached.size()));
        columns = new ArrayList<>(history.get(state).columns());
        rows = copy(history.get(state).rows());
        Iterator<Subject> subject = subjects.iterator();
        each(table -> table.restore(subject.next().states().entrySet().stream()
                .filter(version -> version.getValue() >= state)
                .findFirst()
                .orElseThrow()
                .getKey()));
    }

    private void delete() {
        int remainder = random.nextInt(3);
        rows.keySet().removeIf(id -> id % 3 == remainder);
        each(table -> Tables.commit(table, draft -> {
            for (Fragment fragment : draft.base().fragments()) {
                List<Long> ids = physicalIds(table, fragment);
                draft.delete(
                        fragment.id(),
                        RoaringBitmap.bitmapOf(IntStream.range(0, ids.size())
                                .filter(i -> ids.get(i) % 3 == remainder)
                                .toArray()));
            }
        }));
    }

    /** Replaces one column in about half of the fragments. */
    private void fill(String column) {
        long salt = random.nextInt(1000);
        each(table -> Tables.commit(table, draft -> {
            LanceSchema schema = draft.schema().select(List.of(column));
            for (Fragment fragment : draft.base().fragments()) {
                List<Long> ids = physicalIds(table, fragment);
                if ((ids.get(0) + salt) % 2 == 0) {
                    ids.stream()
                            .filter(rows::containsKey)
                            .forEach(id -> rows.get(id).put(column, id + salt));
                    draft.replaceColumns(
                            fragment.id(),
                            write(
                                    table,
                                    schema,
                                    ids.stream().map(id -> List.of(id + salt)).toList()),
                            null);
                }
            }
        }));
    }

    private static DataFile write(TableHandle table, LanceSchema schema, List<List<Long>> values) {
        FileWriteOptions options = FileWriteOptions.defaults(FileVersion.V2_2);
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema, values);
                FragmentWriter writer = FragmentWriter.ofOneFile(table.context().store(), schema, options, allocator)) {
            writer.write(batch);
            return writer.finish().get(0).rootFiles().get(0);
        }
    }

    private static List<Long> physicalIds(TableHandle table, Fragment fragment) {
        Manifest manifest = table.context().latest();
        try (TableScan scan = new TableScan(
                table.context(),
                ScanSpec.of(manifest, manifest.schema().select(List.of("id")))
                        .withFragments(List.of(fragment.withDeletion(null))))) {
            return ArrowAssert.rows(scan.next()).stream()
                    .map(row -> (Long) row.get(0))
                    .toList();
        }
    }
}
