package io.flinklance.internal.table.changes;

import static io.flinklance.internal.table.changes.Follower.request;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.internal.connector.model.ColumnChoice;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Some commits concern every fragment, though they edit none that lies in a page. */
class UntouchedPagesTest {
    private static final int ROWS = 30;
    private static final String COLUMNS = Tables.longColumns(3);

    @TempDir
    Path directory;

    private TableHandle table;

    private void create(String groups) {
        table = Tables.handleWithTinyPages(directory);
        Tables.create(table, groups, COLUMNS, Tables.longs(0, 1, 3));
        RowEdits.appendFragments(
                table,
                COLUMNS,
                LongStream.range(1, ROWS)
                        .mapToObj(id -> Tables.longs(id, id + 1, 3))
                        .toList());
        Tables.commit(table, Draft::fold);
        assertThat(table.context().latest().fragments().listed()).isEmpty();
    }

    @AfterEach
    void close() {
        table.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"auto", "g:c1,c2", "hot:c1,c2"})
    void groupingTakesTheEntriesOutOfThePages(String spec) {
        create("hot:id");

        table.group(spec);

        assertThat(table.context().latest().fragments())
                .flatMap(Fragment::rootFiles)
                .isEmpty();
        assertThat(Tables.rows(table.latest())).isEqualTo(Tables.longs(0, ROWS, 3));
    }

    @ParameterizedTest
    @ValueSource(strings = {"auto", "hot:id", "own:c1"})
    void aColumnThatIsDroppedAndAddedAgainInAGapLosesItsValues(String groups) {
        create(groups);
        long first = table.latest().version() + 1;
        Follower named = Follower.from(table, first, request(ChangeMode.FULL, List.of(), "id", "c1"));
        Follower all = Follower.from(table, first, request(new ColumnChoice.Evolving(), ChangeMode.FULL, List.of()));

        table.dropColumns(List.of("c1"));
        long last = table.addColumns(Schemas.parse("c1 int64").toArrow());
        RowEdits.expire(table, LongStream.range(first, last).toArray());

        for (Follower follower : List.of(named, all)) {
            assertThat(follower.texts())
                    .filteredOn(text -> text.startsWith("+U"))
                    .hasSize(ROWS)
                    .allMatch(text -> text.contains("null"));
        }
    }
}
