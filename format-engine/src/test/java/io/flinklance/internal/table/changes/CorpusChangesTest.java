package io.flinklance.internal.table.changes;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.internal.connector.model.ChangeRequest;
import io.flinklance.internal.connector.model.ColumnChoice;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.table.ChangeKind;
import io.flinklance.table.ChangedRows;
import io.flinklance.table.TableChanges;
import io.flinklance.testing.Corpus;
import io.flinklance.testing.Histories;
import io.flinklance.testing.Replay;
import io.flinklance.testing.Tables;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class CorpusChangesTest {
    private static final Set<String> WITHOUT_CHANGES =
            Set.of("Rewrite", "ReserveFragments", "CreateIndex", "UpdateConfig", "Project", "Merge");

    static List<Corpus.Case> histories() {
        return Corpus.cases("history-");
    }

    @ParameterizedTest
    @MethodSource("histories")
    void replayingTheChangesRebuildsEveryVersion(Corpus.Case history) {
        List<String> columns = Histories.lastingColumns(history);
        try (TableHandle table = Tables.handle(history.table())) {
            for (boolean keyed : columns.contains("id") ? List.of(false, true) : List.of(false)) {
                ChangeRequest request = new ChangeRequest(
                        ColumnChoice.of(columns), ChangeMode.FULL, keyed ? List.of("id") : List.of(), false, 16_000);
                List<Follower.Event> events = new Follower(
                                table.context(),
                                request,
                                planner -> planner.fullScan(history.versions().get(0), PlanPosition.NO_END))
                        .events();
                assertThat(events).extracting(Follower.Event::version).isSorted();
                Replay replay = new Replay(keyed);
                for (long version : history.versions()) {
                    events.stream()
                            .filter(event -> event.version() == version)
                            .forEach(event -> replay.apply(event.kind(), event.row()));
                    assertThat(replay.rows())
                            .as("version %d", version)
                            .isEqualTo(Replay.counted(Histories.expected(history, version, columns)));
                }
            }
        }
    }

    @ParameterizedTest
    @MethodSource("histories")
    void appendsAreInsertionsAndUpkeepIsNothing(Corpus.Case history) {
        List<String> columns = Histories.lastingColumns(history);
        List<Long> versions = history.versions();
        try (TableHandle table = Tables.handle(history.table())) {
            for (int i = 1; i < versions.size(); i++) {
                String operation = history.description()
                        .get("versions")
                        .get(i)
                        .get("transaction")
                        .asText();
                int added =
                        Histories.expected(history, versions.get(i), columns).size()
                                - Histories.expected(history, versions.get(i - 1), columns)
                                        .size();
                if (operation.equals("Append") || WITHOUT_CHANGES.contains(operation)) {
                    assertThat(kinds(table.changes(versions.get(i - 1) + 1, versions.get(i), columns)))
                            .as("%s at version %d", operation, versions.get(i))
                            .isEqualTo(Collections.nCopies(added, ChangeKind.INSERT));
                }
            }
        }
    }

    private static List<ChangeKind> kinds(TableChanges changes) {
        try (changes) {
            List<ChangeKind> kinds = new ArrayList<>();
            for (ChangedRows rows = changes.next(); rows != null; rows = changes.next()) {
                assertThat(rows.kinds()).hasSize(rows.rows().getRowCount());
                kinds.addAll(rows.kinds());
            }
            assertThat(changes.isFinished()).isTrue();
            return kinds;
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "history-update-2.2-stable",
                "history-update-2.1-pylance-stable",
                "history-upsert-2.2-stable",
                "history-restore-2.2-stable",
                "history-compaction-2.2-stable"
            })
    void ignoringChangesEmitsEachRowOnceWhereRowIdsAreStable(String name) {
        Corpus.Case history = Corpus.get(name);
        try (TableHandle table = Tables.handle(history.table())) {
            Set<List<Object>> everSeen = new HashSet<>();
            history.versions().forEach(version -> everSeen.addAll(Histories.expected(history, version, List.of("id"))));
            assertThat(Follower.from(table, 1, Follower.request(ChangeMode.APPEND_IGNORE_CHANGES, List.of(), "id"))
                            .events())
                    .extracting(Follower.Event::row)
                    .containsExactlyInAnyOrderElementsOf(everSeen);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "history-upsert-partial-indexed-2.2, true",
        "history-upsert-partial-indexed-2.2-stable, false",
        "history-update-2.2-stable, false"
    })
    void anUpdateOfOtherColumnsIsNoChangeEvenInAppendMode(String name, boolean keyed) {
        Corpus.Case history = Corpus.get(name);
        try (TableHandle table = Tables.handle(history.table())) {
            assertThat(Follower.from(
                                    table,
                                    1,
                                    Follower.request(ChangeMode.APPEND, keyed ? List.of("id") : List.of(), "id"))
                            .events())
                    .extracting(Follower.Event::row)
                    .containsExactlyInAnyOrderElementsOf(
                            Histories.expected(history, history.latestVersion(), List.of("id")));
        }
    }
}
