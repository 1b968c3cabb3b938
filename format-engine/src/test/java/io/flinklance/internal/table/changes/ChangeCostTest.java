package io.flinklance.internal.table.changes;

import static io.flinklance.internal.table.changes.Follower.request;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.internal.store.Request;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

class ChangeCostTest {
    private static final String COLUMNS = Tables.longColumns(4);

    @TempDir
    Path directory;

    private FailingStore store;
    private TableHandle writer;
    private TableHandle reader;

    @BeforeEach
    void open() {
        writer = Tables.handle(directory);
        store = FailingStore.over(directory);
        reader = Tables.handle(store);
    }

    @AfterEach
    void close() {
        writer.close();
        reader.close();
    }

    private void append(long from, long to) {
        Tables.append(writer, COLUMNS, Tables.longs(from, to, 4));
    }

    @Test
    void followingAGroupedTableLoadsNoGroupWhileItsColumnsStay() {
        Tables.create(writer, "a:id,c1;b:c2,c3", COLUMNS, Tables.longs(0, 3, 4));
        append(3, 4);
        Tables.commit(writer, Draft::fold);
        Follower follower =
                Follower.from(reader, writer.latest().version() + 1, request(ChangeMode.APPEND, List.of(), "id"));

        append(4, 5);
        Tables.commit(writer, Draft::fold);
        RowEdits.fill(writer, "c2", row -> 0L);
        Tables.addMultiple(writer, "twice", 2);
        append(5, 6);

        assertThat(follower.texts()).containsExactly("+I[4]", "+I[5]");
        assertThat(store.keys(Request.Kind.GET, GroupRef.DIRECTORY)).isEmpty();
    }

    @Test
    void anAppendReadsOnlyItsOwnFile() {
        append(0, 3);
        append(3, 4);

        assertThat(Follower.from(reader, 2, request(ChangeMode.FULL, List.of(), "id"))
                        .texts())
                .containsExactly("+I[3]");
        assertThat(Set.copyOf(store.keys(Request.Kind.GET, "data/")))
                .containsExactly(writer.context().latest().fragments().stream()
                        .toList()
                        .get(1)
                        .rootFiles()
                        .get(0)
                        .key());
    }

    @Test
    void aFewDeletedRowsCostASmallPartOfALargeFragment() {
        Random random = new Random(1);
        Tables.append(
                writer,
                "id int64, noise int64",
                LongStream.range(0, 200_000)
                        .mapToObj(id -> List.of(id, random.nextLong()))
                        .toList());
        Tables.commit(writer, draft -> draft.delete(0, RoaringBitmap.bitmapOf(10, 150_000)));

        assertThat(Follower.from(reader, 2, request(ChangeMode.FULL, List.of(), "id", "noise"))
                        .events())
                .extracting(Follower.Event::address)
                .containsExactly(10L, 150_000L);
        assertThat(store.bytesRead("data/"))
                .isLessThan(writer.context()
                                .latest()
                                .fragments()
                                .first()
                                .rootFiles()
                                .get(0)
                                .sizeBytes()
                        / 10);
    }

    @Test
    void anIdlePollMakesAtMostTwoRequestsHoweverLongTheHistory() {
        append(0, 1);
        Follower follower = Follower.from(reader, 2, request(ChangeMode.APPEND, List.of(), "id"));
        for (int versions : new int[] {10, 500}) {
            IntStream.range(0, versions)
                    .forEach(i -> Tables.commit(writer, draft -> draft.setConfig("n", versions + "." + i)));
            follower.plan();
            store.reset();

            assertThat(follower.plan()).isEmpty();
            assertThat(store.requests()).isBetween(1L, 2L);
        }
    }

    @Test
    void tracingAColumnBackReadsFewManifests() {
        append(0, 1);
        for (int i = 0; i < 250; i++) {
            String value = Integer.toString(i);
            Tables.commit(writer, draft -> draft.setConfig("n", value));
            if (i == 77) {
                writer.renameColumn("c1", "renamed");
            }
        }
        Follower follower = Follower.from(reader, 1, request(ChangeMode.APPEND, List.of(), "renamed"));

        assertThat(store.keys(Request.Kind.GET, "_versions/"))
                .filteredOn(key -> key.endsWith(".manifest"))
                .hasSizeLessThan(15);
        assertThat(follower.texts()).containsExactly("+I[1000]");
    }
}
