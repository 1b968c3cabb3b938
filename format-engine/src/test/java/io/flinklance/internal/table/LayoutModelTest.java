package io.flinklance.internal.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.store.Request;
import io.flinklance.internal.table.ModelSubject.Change;
import io.flinklance.internal.table.ModelSubject.Content;
import io.flinklance.internal.table.ModelSubject.Layout;
import io.flinklance.internal.table.ModelSubject.StoredRow;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.manifest.LayoutLimits;
import io.flinklance.internal.table.mutate.MutatedTable;
import io.flinklance.internal.table.mutate.fill.Filler;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.GroupedObjects;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Applies one random history to a model and to a table of each layout. Every version has the model's values, and the flat
 * table's order, addresses, row ids, row versions and changes. The properties {@code seed} and {@code seeds} choose other
 * histories.
 */
class LayoutModelTest {
    private static final int STEPS = 60;
    private static final int DEFAULT_SEEDS = 6;
    private static final int SEEDS = Integer.getInteger("seeds", DEFAULT_SEEDS);

    /** These count the versions of revision 2, and those of them with each feature. */
    private static final Map<GroupedObjects.Feature, Integer> VERSIONS_WITH =
            new EnumMap<>(GroupedObjects.Feature.class);

    private static int versions;
    private static int folds;
    private static int finishedSeeds;

    @TempDir
    Path directory;

    private Random random;
    private final List<ModelSubject> subjects = new ArrayList<>();
    private final List<State> history = new ArrayList<>();
    private final List<String> stepNames = new ArrayList<>();
    private List<String> columns = new ArrayList<>(List.of("id"));
    private Map<Long, Map<String, Long>> rows = new TreeMap<>();
    private int oldestKeptStep;
    private long nextId;
    private int nextName = 1;

    /** The model after a step, with what the flat table then held. */
    private record State(List<String> columns, Map<Long, Map<String, Long>> rows, Content flat) {}

    static LongStream seeds() {
        long first = Long.getLong("seed", 1);
        return LongStream.range(first, first + SEEDS);
    }

    @AfterEach
    void close() {
        subjects.forEach(ModelSubject::close);
    }

    /** A single history may miss a feature, so this judges them together. */
    @AfterAll
    static void everyFeatureWasCommon() {
        System.out.printf("%d versions of revision 2, %d of them folds: %s%n", versions, folds, VERSIONS_WITH);
        if (finishedSeeds >= DEFAULT_SEEDS) {
            assertThat(folds).isGreaterThan(versions / 10);
            for (GroupedObjects.Feature feature : GroupedObjects.Feature.values()) {
                assertThat(VERSIONS_WITH.getOrDefault(feature, 0))
                        .as("%s", feature)
                        .isGreaterThan(versions / 20);
            }
        }
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void everyVersionIsEqual(long seed) {
        random = new Random(seed * 0x9E3779B97F4A7C15L);
        LayoutLimits limits =
                new LayoutLimits(2, 128 << random.nextInt(3), 24 << random.nextInt(3), 2 + random.nextInt(2));
        Stream.of(Layout.values()).forEach(layout -> subjects.add(new ModelSubject(layout, directory, limits)));
        try {
            create(seed);
            while (history.size() < STEPS) {
                if (history.size() > STEPS / 3
                        && subject(Layout.UPGRADED).handle().latest().layoutRevision() == 1) {
                    step("upgrade", Set.of(Layout.UPGRADED), s -> s.handle().upgrade());
                }
                randomStep();
            }
            assertKeptStepsAreUnchanged();
            expire();
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError(
                    "Seed " + seed + " failed in step " + (stepNames.size() - 1) + " of " + stepNames, e);
        }
        finishedSeeds++;
    }

    private ModelSubject subject(Layout layout) {
        return subjects.get(layout.ordinal());
    }

    private void create(long seed) {
        IntStream.range(0, seed % 3 == 0 ? 11 : 5).forEach(n -> columns.add("c" + nextName++));
        String spec = seed % 3 == 0 ? groupForEachColumn() : seed % 3 == 1 ? "auto" : "a:id,c1;b:c2";
        TableOptions options = seed % 2 == 0 ? TableOptions.defaults().withStableRowIds() : TableOptions.defaults();
        List<List<Object>> first = newRows(columns, 150);
        step(
                "create",
                subject -> Tables.write(
                        subject.handle(),
                        RowWrites.Intent.CREATE,
                        subject.layout == Layout.FLAT ? options : options.withColumnGroups(spec),
                        schemaOf(columns),
                        first));
        appendFragments();
    }

    private void randomStep() {
        if (random.nextInt(8) == 0) {
            subjects.forEach(ModelSubject::forgetCaches);
        }
        String column = columns.size() > 1 ? columns.get(1 + random.nextInt(columns.size() - 1)) : null;
        switch (column == null ? 0 : rows.isEmpty() ? 3 : random.nextInt(28)) {
            case 0, 1 -> {
                String name = newColumn();
                rows.forEach((id, row) -> row.put(name, 7 * id));
                step("compute " + name, subject -> Tables.addMultiple(subject.handle(), name, 7));
            }
            case 2 -> {
                String name = newColumn();
                step(
                        "add " + name,
                        subject -> subject.handle()
                                .addColumns(Schemas.parse(name + " int64").toArrow()));
            }
            case 3, 4, 5 -> append();
            case 6, 7 -> appendFragments();
            case 8, 9 -> {
                drop(column);
                step("drop " + column, subject -> subject.handle().dropColumns(List.of(column)));
            }
            case 10 -> {
                String name = "c" + nextName++;
                columns.set(columns.indexOf(column), name);
                rows.values().forEach(row -> row.put(name, row.remove(column)));
                step("rename " + column, subject -> subject.handle().renameColumn(column, name));
            }
            case 11, 12 -> delete();
            case 13, 14 -> upsert();
            case 15 -> fill(column, someIds(rows.size() / 2));
            case 16, 17, 18 -> {
                for (int fills = 1 + random.nextInt(5); fills > 0; fills--) {
                    fill(column, someIds(1 + random.nextInt(3)));
                }
            }
            case 19 -> {
                CompactionOptions options = CompactionOptions.defaults().withTargetRows(4 << random.nextInt(7));
                step("compact", subject -> subject.handle().maintenance().compact(options, Progress.NONE));
            }
            case 20 -> {
                if (random.nextInt(3) == 0) {
                    overwrite();
                }
            }
            case 21 -> restore();
            case 22 -> {
                String spec = List.of("auto", "g0:" + column, "g1:id," + column, groupForEachColumn())
                        .get(random.nextInt(4));
                stepOnGroups("group " + spec, table -> table.group(spec));
            }
            case 23 -> ungroup();
            case 24 ->
                stepOnGroups(
                        "fold",
                        table -> Tables.commit(table, draft -> {
                            if (draft.base().groups() != null) {
                                draft.fold();
                            }
                        }));
            case 25 -> expire();
            default -> appendBesideRival(column);
        }
    }

    private void step(String name, Consumer<ModelSubject> change) {
        step(name, Set.of(Layout.values()), change);
    }

    private void stepOnGroups(String name, Consumer<TableHandle> change) {
        step(name, Set.of(Layout.REVISION_1, Layout.REVISION_2, Layout.UPGRADED), s -> change.accept(s.handle()));
    }

    /** The model must have made the step already. */
    private void step(String name, Set<Layout> changed, Consumer<ModelSubject> change) {
        stepNames.add(name);
        for (ModelSubject subject : subjects) {
            if (changed.contains(subject.layout)) {
                change.accept(subject);
            }
            subject.finish(history.size());
        }
        checkStep();
        subjects.forEach(subject -> assertThat(subject.followedIds()).isEqualTo(rows.keySet()));
    }

    private void checkStep() {
        int step = history.size();
        ModelSubject flat = subject(Layout.FLAT);
        Content content = flat.read(flat.handle(), flat.lastVersionOf(step));
        assertThat(content.columns()).isEqualTo(columns);
        assertThat(content.rows()).hasSize(rows.size());
        assertThat(valuesOf(content))
                .isEqualTo(rows.values().stream()
                        .map(row -> valuesOf(row, columns))
                        .collect(Collectors.toSet()));
        history.add(new State(List.copyOf(columns), copy(rows), content));

        // Following all columns and following a few take different ways to what has changed.
        List<String> followed = random.nextBoolean()
                ? List.of()
                : List.of("id", columns.get(random.nextInt(columns.size()))).stream()
                        .distinct()
                        .toList();
        followed = step > 0
                        && history.get(step - 1).columns().equals(columns)
                        && !stepNames.get(step).matches("restore.*|overwrite")
                ? followed
                : List.of();
        List<Change> changes = flat.changesOf(flat.handle(), step, followed);
        assertChangesLeadHere(step, followed, changes);
        for (ModelSubject subject : subjects) {
            try (TableHandle cold = subject.coldHandle()) {
                TableHandle reader = random.nextBoolean() ? cold : subject.handle();
                assertEqual(subject, subject.changesOf(reader, step, followed), changes);
                checkVersions(subject, reader, step);
            }
        }
    }

    /** A layout may take several versions for a step, and each holds what was before it or what is after. */
    private void checkVersions(ModelSubject subject, TableHandle reader, int step) {
        long last = subject.lastVersionOf(step);
        assertEqual(subject, subject.read(reader, last), history.get(step).flat());
        boolean arrived = step == 0;
        for (long version = subject.lastVersionOf(step - 1) + 1; version <= last; version++) {
            if (version < last) {
                Content content = subject.read(reader, version);
                if (stepNames.get(step).equals("compact")) {
                    assertThat(valuesOf(content))
                            .isEqualTo(valuesOf(history.get(step).flat()));
                } else {
                    arrived |=
                            !content.equals(history.get(Math.max(0, step - 1)).flat());
                    assertEqual(
                            subject,
                            content,
                            history.get(arrived ? step : step - 1).flat());
                }
            }
            int revision = reader.checkout(version).layoutRevision();
            assertThat(revision)
                    .isIn(
                            switch (subject.layout) {
                                case FLAT -> List.of(0);
                                case REVISION_1 -> List.of(0, 1);
                                case REVISION_2 -> List.of(0, 2);
                                case UPGRADED -> List.of(0, 1, 2);
                            });
            if (subject.layout == Layout.REVISION_2 && revision == 2) {
                count(reader, version);
            }
        }
    }

    private static void count(TableHandle table, long version) {
        versions++;
        GroupedObjects.featuresOf(table.context(), version).forEach(has -> VERSIONS_WITH.merge(has, 1, Integer::sum));
        String operation = table.snapshots()
                .laterThan(version, 1)
                .get(0)
                .transaction()
                .orElseThrow()
                .operation();
        folds += operation.equals("Fold") ? 1 : 0;
    }

    private void assertChangesLeadHere(int step, List<String> followed, List<Change> changes) {
        if (step == 0
                || !history.get(step - 1).columns().equals(columns)
                || stepNames.get(step).matches("restore.*|overwrite")) {
            return;
        }
        List<String> seen = followed.isEmpty() ? columns : followed;
        Set<List<Object>> replayed = new HashSet<>();
        history.get(step - 1).rows().values().forEach(row -> replayed.add(valuesOf(row, seen)));
        for (Change change : changes) {
            assertThat(change.retracts() ? replayed.remove(change.values()) : replayed.add(change.values()))
                    .as("%s", change)
                    .isTrue();
        }
        assertThat(replayed)
                .isEqualTo(
                        rows.values().stream().map(row -> valuesOf(row, seen)).collect(Collectors.toSet()));
    }

    private static void assertEqual(ModelSubject subject, Content actual, Content flat) {
        assertEqual(subject, actual.columns(), flat.columns());
        assertEqual(subject, actual.rows(), flat.rows());
    }

    /** Names the first difference, where the lists are too long to print. */
    private static <T> void assertEqual(ModelSubject subject, List<T> actual, List<T> flat) {
        for (int i = 0; i < Math.min(actual.size(), flat.size()); i++) {
            assertThat(actual.get(i)).as("item %d of %s", i, subject.layout).isEqualTo(flat.get(i));
        }
        assertThat(actual.size()).as("the items of %s", subject.layout).isEqualTo(flat.size());
    }

    private void assertKeptStepsAreUnchanged() {
        for (ModelSubject subject : subjects) {
            try (TableHandle cold = subject.coldHandle()) {
                for (int step = history.size() - 1; step >= oldestKeptStep; step--) {
                    assertEqual(
                            subject,
                            subject.read(cold, subject.lastVersionOf(step)),
                            history.get(step).flat());
                }
            }
        }
    }

    private static Set<List<Object>> valuesOf(Content content) {
        return content.rows().stream().map(StoredRow::values).collect(Collectors.toSet());
    }

    private static List<Object> valuesOf(Map<String, Long> row, List<String> names) {
        return names.stream().<Object>map(row::get).toList();
    }

    private static Map<Long, Map<String, Long>> copy(Map<Long, Map<String, Long>> rows) {
        Map<Long, Map<String, Long>> copy = new TreeMap<>();
        rows.forEach((id, row) -> copy.put(id, new HashMap<>(row)));
        return copy;
    }

    /** Often a name that was dropped before, to tempt old data back. */
    private String newColumn() {
        String old = "c" + (1 + random.nextInt(nextName - 1));
        columns.add(columns.contains(old) ? "c" + nextName++ : old);
        return columns.get(columns.size() - 1);
    }

    private void drop(String column) {
        columns.remove(column);
        rows.values().forEach(row -> row.remove(column));
    }

    private String groupForEachColumn() {
        return columns.stream().map(name -> "of_" + name + ":" + name).collect(Collectors.joining(";"));
    }

    private List<Long> someIds(int count) {
        List<Long> ids = new ArrayList<>(rows.keySet());
        Collections.shuffle(ids, random);
        return List.copyOf(ids.subList(0, Math.min(ids.size(), Math.max(1, count))));
    }

    /** Most fragments are tiny, so that there are many. Only a large one can have a sparse fill. */
    private int someRows() {
        return random.nextInt(12) == 0 ? 100 : 1 + random.nextInt(4);
    }

    private List<List<Object>> newRows(List<String> written, int count) {
        return IntStream.range(0, count)
                .mapToObj(n -> putRow(nextId++, written))
                .toList();
    }

    private List<Object> putRow(long id, List<String> written) {
        Map<String, Long> row = new HashMap<>();
        written.forEach(name -> row.put(name, (long) random.nextInt(1000)));
        row.put("id", id);
        rows.put(id, row);
        return valuesOf(row, written);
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
        List<List<Object>> batch = newRows(written, someRows());
        step("append", subject -> Tables.append(subject.handle(), schemaOf(written), batch));
    }

    private void appendFragments() {
        List<List<List<Object>>> fragments = IntStream.range(0, 2 + random.nextInt(10))
                .mapToObj(n -> newRows(columns, 1 + random.nextInt(4)))
                .toList();
        step("bulk append", subject -> RowEdits.appendFragments(subject.handle(), schemaOf(columns), fragments));
    }

    /** The rival drops a column, and regroups, between the append's files and its manifest. */
    private void appendBesideRival(String dropped) {
        List<String> written = List.copyOf(columns);
        Map<Long, Map<String, Long>> before = copy(rows);
        List<List<Object>> batch = newRows(written, someRows());
        drop(dropped);
        Map<Long, Map<String, Long>> after = rows;
        int step = history.size();
        stepNames.add("rival drops " + dropped);
        for (ModelSubject subject : subjects) {
            subject.table.store.onCall(
                    1,
                    FailingStore.When.BEFORE,
                    request -> request.is(Request.Kind.PUT_IF_ABSENT, "_versions/"),
                    () -> {
                        subject.handle().dropColumns(List.of(dropped));
                        if (subject.layout != Layout.FLAT) {
                            subject.handle().group("auto");
                        }
                        subject.finish(step);
                    });
            try (TableHandle loser = subject.handleOverFailingStore()) {
                Tables.append(loser, schemaOf(written), batch);
            }
        }
        rows = before;
        drop(dropped);
        checkStep();
        rows = after;
        step("append after a lost race", subject -> {});
    }

    private void overwrite() {
        columns.removeIf(name -> !name.equals("id") && random.nextInt(4) == 0);
        newColumn();
        rows = new TreeMap<>();
        List<List<Object>> batch = newRows(columns, 100);
        step(
                "overwrite",
                subject -> Tables.write(
                        subject.handle(),
                        RowWrites.Intent.OVERWRITE,
                        TableOptions.defaults(),
                        schemaOf(columns),
                        batch));
    }

    private void restore() {
        int step = random.nextInt(oldestKeptStep, history.size());
        columns = new ArrayList<>(history.get(step).columns());
        rows = copy(history.get(step).rows());
        step("restore " + step, subject -> subject.handle().restore(subject.lastVersionOf(step)));
        stepOnGroups("group if flat", table -> {
            if (!table.latest().isGrouped()) {
                table.group("auto");
            }
        });
    }

    private void ungroup() {
        int count = random.nextInt(3);
        stepOnGroups(
                "ungroup " + count,
                table -> table.ungroup(table.latest().columnGroups().keySet().stream()
                        .limit(count)
                        .toArray(String[]::new)));
        if (count == 0) {
            append();
            stepOnGroups("group auto", table -> table.group("auto"));
        }
    }

    /** Deletes scattered rows, or a run of them, which removes whole fragments. */
    private void delete() {
        List<Long> ids = someIds(1 + random.nextInt(12));
        long first = ids.get(0);
        List<Long> deleted = random.nextBoolean()
                ? ids
                : rows.keySet().stream()
                        .filter(id -> id >= first && id < first + 15)
                        .toList();
        deleted.forEach(rows::remove);
        step("delete", subject -> subject.table.delete(deleted));
    }

    private void upsert() {
        List<Long> ids = someIds(1 + random.nextInt(8));
        List<Long> removed = ids.subList(0, ids.size() / 3);
        List<List<Object>> put = new ArrayList<>(newRows(columns, random.nextInt(3)));
        ids.subList(removed.size(), ids.size()).forEach(id -> put.add(putRow(id, columns)));
        removed.forEach(rows::remove);
        List<List<Long>> keys = removed.stream().map(List::of).toList();
        step(
                "upsert",
                subject -> subject.table.upsert(
                        subject.table.upserter(), subject.table.upserts(schemaOf(columns), put, keys)));
    }

    /** Some values are null, and some are those that the rows have already. */
    private void fill(String column, List<Long> ids) {
        for (long id : ids) {
            int kind = random.nextInt(8);
            if (kind > 0) {
                rows.get(id).put(column, kind == 1 ? null : Long.valueOf(random.nextInt(1000)));
            }
        }
        LongFunction<Object> values = id -> rows.get(id).get(column);
        boolean byKey = random.nextBoolean();
        step("fill " + ids.size() + " of " + column, subject -> {
            MutatedTable table = subject.table;
            Filler filler = table.filler(false);
            table.commit(filler.plan(
                    List.of(
                            byKey
                                    ? table.byKey(column + " int64", ids, values)
                                    : table.byAddress(column + " int64", table.addresses(), ids, values)),
                    true));
            filler.committed();
        });
    }

    private void expire() {
        oldestKeptStep = random.nextInt(Math.max(oldestKeptStep, history.size() - 8), history.size());
        step("expire", subject -> {
            int keep = (int) (subject.handle().latest().version() - subject.lastVersionOf(oldestKeptStep) + 1);
            subject.handle()
                    .maintenance()
                    .expire(Retention.of(keep, null).withOrphanAge(Duration.ZERO), false, Progress.NONE);
            assertThat(subject.handle().snapshots().list()).hasSize(keep);
            subject.assertNoFileIsMissingOrLeaked();
        });
        assertKeptStepsAreUnchanged();
    }
}
