package io.flinklance.internal.table.changes;

import static io.flinklance.internal.table.changes.Follower.request;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Overlays;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.roaringbitmap.RoaringBitmap;

/** A follower arrives at the table's rows, whatever the versions that expired before it saw them have done. */
class RandomGapsTest {
    private static final int WIDTH = 11;
    private static final int ROWS = 4;
    private static final int GAPS = 25;
    private static final String COLUMNS = Tables.longColumns(WIDTH);
    private static final String[] FOLLOWED = {"id", "c1", "c2"};

    @TempDir
    Path directory;

    private final List<Long> kept = new ArrayList<>();
    private final List<String> steps = new ArrayList<>();
    private Random random;
    private TableHandle table;
    private long next;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 6));
    }

    @AfterEach
    void close() {
        table.close();
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theChangesAcrossAGapLeadToTheRows(int seed) {
        create(seed);
        Follower follower = Follower.from(table, 1, request(ChangeMode.FULL, List.of(), FOLLOWED));
        List<List<Object>> replayed = new ArrayList<>();
        for (int gap = 0; gap < GAPS; gap++) {
            for (Follower.Event event : follower.events()) {
                assertThat(event.kind().startsWith("+") ? replayed.add(event.row()) : replayed.remove(event.row()))
                        .as("%s after %s", event, steps)
                        .isTrue();
            }
            assertThat(replayed)
                    .as("after %s", steps)
                    .containsExactlyInAnyOrderElementsOf(Tables.rows(table.latest(), FOLLOWED));

            long seen = table.latest().version();
            kept.add(seen);
            steps.clear();
            for (int left = 1 + random.nextInt(6); left > 0; left--) {
                step();
            }
            RowEdits.expire(
                    table, LongStream.range(seen + 1, table.latest().version()).toArray());
        }
    }

    private void create(int seed) {
        random = new Random(seed * 0x9E3779B97F4A7C15L);
        table = Tables.handle(FailingStore.over(directory), Tables.TINY_PAGES.withRevision(seed % 5 == 4 ? 1 : 2));
        String sharingManifests =
                IntStream.range(1, WIDTH).mapToObj(n -> "g" + n + ":c" + n).collect(Collectors.joining(";"));
        TableOptions options = TableOptions.defaults()
                .withColumnGroups(List.of("auto", "hot:id", sharingManifests).get(seed % 3));
        Tables.write(
                table,
                RowWrites.Intent.CREATE,
                seed % 2 == 0 ? options.withStableRowIds() : options,
                COLUMNS,
                newRows());
        IntStream.range(0, 10).forEach(n -> Tables.append(table, COLUMNS, newRows()));
    }

    private List<List<Object>> newRows() {
        next += ROWS;
        return Tables.longs(next - ROWS, next, WIDTH);
    }

    private void step() {
        Manifest newest = table.context().latest();
        Fragment fragment = newest.fragments()
                .from(random.nextInt(newest.fragments().size()))
                .next();
        List<GroupRef> groups =
                newest.groups() == null ? List.of() : newest.groups().refs();
        String column = "c" + (1 + random.nextInt(3));
        int kind = random.nextInt(newest.groups() == null ? 9 : 16);
        steps.add(kind + " " + column);
        switch (kind) {
            case 0, 1 -> Tables.append(table, COLUMNS, newRows());
            case 2 -> {
                if (newest.fragments().size() > 1) {
                    Tables.commit(table, draft -> draft.delete(fragment.id(), RoaringBitmap.bitmapOf(0)));
                }
            }
            case 3 -> {
                DataFile file = Overlays.write(
                        table,
                        List.of(column),
                        LongStream.range(0, fragment.physicalRows())
                                .mapToObj(row -> List.<Object>of(next++))
                                .toList());
                Tables.commit(table, draft -> draft.replaceColumns(fragment.id(), file, null));
            }
            case 4 -> {
                table.dropColumns(List.of(column));
                if (random.nextBoolean()) {
                    table.addColumns(Schemas.parse(column + " int64").toArrow());
                } else {
                    Tables.addMultiple(table, column, next++);
                }
            }
            case 5 -> table.maintenance().compact(CompactionOptions.defaults().withTargetRows(2 * ROWS), Progress.NONE);
            case 6 -> table.restore(kept.get(random.nextInt(kept.size())));
            case 7, 8 -> table.group(random.nextBoolean() ? "auto" : "g" + random.nextInt(4) + ":" + column);
            case 9, 10 -> {
                if (!groups.isEmpty()) {
                    table.ungroup(groups.get(random.nextInt(Math.min(3, groups.size())))
                            .name());
                }
            }
            case 11 -> {
                if (random.nextInt(3) == 0) {
                    table.ungroup();
                } else {
                    table.upgrade();
                }
            }
            case 12 -> Tables.commit(table, Draft::fold);
            default -> {
                if (newest.groups().isPaged()) {
                    Overlays.put(
                            table,
                            fragment.id(),
                            1 + random.nextInt(4),
                            List.of(column),
                            RoaringBitmap.bitmapOf((int) fragment.physicalRows() - 1),
                            offset -> List.of(next++));
                }
            }
        }
    }
}
