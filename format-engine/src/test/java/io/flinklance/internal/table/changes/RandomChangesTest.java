package io.flinklance.internal.table.changes;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.internal.connector.model.ChangeRequest;
import io.flinklance.internal.connector.model.ColumnChoice;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.group.GroupSpec;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.table.Snapshot;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.Replay;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RandomChangesTest {
    private static final String COLUMNS = Tables.longColumns(3);

    @TempDir
    Path directory;

    private final long seed = Long.getLong("seed", new Random().nextLong());
    private final Random random = new Random(seed);
    private long nextId = 20;

    @ParameterizedTest
    @CsvSource({"flat, false", "flat, true", "'a:id;b:c1', false", "auto, true"})
    void everyVersionIsRebuiltAndEveryRowIsAPlaceToResume(String groups, boolean stableRowIds) {
        System.out.println("RandomChangesTest seed " + seed);
        try (TableHandle table = Tables.handle(directory)) {
            TableOptions options = groups.equals("flat")
                    ? TableOptions.defaults()
                    : TableOptions.defaults().withColumnGroups(groups);
            Tables.write(
                    table,
                    RowWrites.Intent.CREATE,
                    stableRowIds ? options.withStableRowIds() : options,
                    COLUMNS,
                    Tables.longs(0, nextId, 3));
            for (int step = 0; step < Integer.getInteger("steps", 30); step++) {
                change(table);
            }
            List<Long> kept = new ArrayList<>(
                    table.snapshots().list().stream().map(Snapshot::version).toList());
            for (int i = 0; i < 5; i++) {
                RowEdits.expire(table, kept.remove(1 + random.nextInt(kept.size() - 2)));
            }
            check(table, kept, List.of());
            check(table, kept, List.of("id"));
        }
    }

    private void change(TableHandle table) {
        long salt = 2L + random.nextInt(4);
        switch (random.nextInt(11)) {
            case 0 -> RowEdits.delete(table, id -> id % (salt + 2) == 1);
            case 1 ->
                RowEdits.fill(table, "c" + (1 + salt % 2), row -> (Long) row.get(0) % salt == 0 ? null : (Object) salt);
            case 2 -> RowEdits.fill(table, "id", row -> (Long) row.get(0) ^ 1);
            case 3 -> RowEdits.replace(table, id -> id < 2 * salt, Tables.longs(salt, 2 * salt, 3));
            case 4 -> table.restore(1 + random.nextInt((int) table.latest().version()));
            case 5 ->
                Tables.write(
                        table, RowWrites.Intent.OVERWRITE, TableOptions.defaults(), COLUMNS, Tables.longs(0, 12, 3));
            case 6 ->
                Tables.commit(table, draft -> {
                    if (draft.base().groups() == null) {
                        draft.group(GroupSpec.parse("g:c1"));
                    } else if (salt % 2 == 0) {
                        draft.ungroup(List.of());
                    } else {
                        draft.fold();
                    }
                });
            case 7 -> {
                long before = table.latest().version();
                RowEdits.compact(table);
                assertThat(Follower.from(table, before + 1, Follower.request(ChangeMode.FULL, List.of(), "id", "c1"))
                                .plan())
                        .isEmpty();
            }
            default -> {
                Tables.append(table, COLUMNS, Tables.longs(nextId, nextId + 2 * salt, 3));
                nextId += 2 * salt;
            }
        }
    }

    private void check(TableHandle table, List<Long> versions, List<String> key) {
        ChangeRequest request =
                new ChangeRequest(ColumnChoice.of(List.of("id", "c1")), ChangeMode.FULL, key, false, 150);
        Follower follower = Follower.from(table, 1, request);
        List<Change> changes = follower.plan();
        Replay replay = new Replay(!key.isEmpty());
        for (long version : versions) {
            for (Change change : changes.stream()
                    .filter(made -> made.commit().version() == version)
                    .toList()) {
                List<Follower.Event> events = follower.read(change, 0);
                events.forEach(event -> replay.apply(event.kind(), event.row()));
                if (!events.isEmpty()) {
                    int last = random.nextInt(events.size());
                    assertThat(follower.read(change, events.get(last).position() + 1))
                            .isEqualTo(events.subList(last + 1, events.size()));
                }
            }
            assertThat(replay.rows())
                    .as("version %d, seed %d", version, seed)
                    .isEqualTo(Replay.counted(Tables.rows(table.checkout(version), "id", "c1")));
        }
    }
}
