package io.flinklance.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import io.flinklance.common.internal.UnrecoverableException;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.source.internal.PointsInTime;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.Tables;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StartingPointsTest extends StageTestBase {
    private static final Instant T0 = Instant.parse("2024-03-01T00:00:00Z");

    /** Version v has the id v - 1 and is stamped v hours and half a millisecond after T0. */
    private void threeVersions() {
        for (int version = 1; version <= 3; version++) {
            append(1);
            long seconds = T0.getEpochSecond() + 3600L * version;
            Tables.editHeader(
                    table,
                    version,
                    header -> header.getTimeBuilder().setSeconds(seconds).setNanos(500_000));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "scan.startup.mode, latest-full, 0",
        "scan.startup.mode, EARLIEST, 0",
        "scan.startup.mode, latest, 3",
        "scan.startup.version, 1, 0",
        "scan.startup.version, 3, 2",
        "scan.startup.version, 4, 3",
        "scan.startup.timestamp, 2020-01-01, 0",
        "scan.startup.timestamp, 2024-03-01T02:00:00Z, 1",
        "scan.startup.timestamp, 2024-03-01 02:00:00.001 UTC, 2",
        "scan.startup.timestamp, 2024-06-01, 3"
    })
    void aStreamStartsWhereItIsToldAndGoesOn(String option, String value, long firstId) throws Exception {
        threeVersions();
        try (Stage stage = new Stage(ids().option(option, value), 1)) {
            assertThat(stage.drain()).isEqualTo(inserts(firstId, 3));
            append(1);
            assertThat(stage.tick().drain()).isEqualTo(inserts(3, 4));
            assertThat(stage.isFinished()).isFalse();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "scan.version, 2",
        "scan.tag, second",
        "scan.timestamp, 2024-03-01T02:00:00Z",
        "scan.timestamp, 2024-03-01T02:59:59Z",
        "scan.end.version, 2"
    })
    void aReadOfOneVersionEnds(String option, String value) throws Exception {
        threeVersions();
        table.maintenance().createTag("second", 2);
        try (Stage stage = new Stage(ids().option(option, value), 2)) {
            assertThat(stage.drain()).containsExactlyInAnyOrderElementsOf(inserts(0, 2));
            assertThat(stage.isFinished()).isTrue();
        }
    }

    @Test
    void aStreamWaitsForItsEndVersionAndStopsThere() throws Exception {
        append(1);
        try (Stage stage = new Stage(ids().endAtVersion(2), 1)) {
            assertThat(stage.drain()).isEqualTo(inserts(0, 1));
            assertThat(stage.isFinished()).isFalse();
            append(1);
            append(1);
            assertThat(stage.tick().drain()).isEqualTo(inserts(1, 2));
            assertThat(stage.isFinished()).isTrue();
        }
    }

    @Test
    void aStartInTheFutureEmitsNothingBeforeIt() throws Exception {
        append(1);
        try (Stage stage = new Stage(ids().startFromTimestamp(Instant.now().plus(Duration.ofDays(1))), 1)) {
            stage.drain();
            append(1);
            assertThat(stage.tick().drain()).isEmpty();
        }
    }

    @Test
    void earliestEmitsTheOldestKeptVersionWhole() throws Exception {
        threeVersions();
        RowEdits.expire(table, 1);
        assertThat(readAll(ids().startFromEarliest())).isEqualTo(inserts(0, 3));
    }

    @ParameterizedTest
    @CsvSource({
        "scan.version, 1, Version 1, versions 2 to 3",
        "scan.version, 9, does not exist, versions 2 to 3",
        "scan.startup.version, 2, has expired, versions 2 to 3",
        "scan.startup.version, 9, does not exist, versions 2 to 3",
        "scan.startup.timestamp, 2020-01-01, has expired, full scan",
        "scan.timestamp, 2020-01-01, no version at or before, version 2",
        "scan.tag, nope, nope, tag"
    })
    void aStartThatIsNotThereFailsWithoutRestarts(String option, String value, String cause, String wayOut) {
        threeVersions();
        RowEdits.expire(table, 1);
        assertThatThrownBy(() -> readAll(ids().option(option, value)))
                .isInstanceOf(UnrecoverableException.class)
                .hasMessageContainingAll(cause, wayOut);
    }

    @Test
    void aMissingTableFailsUnlessTheStreamWaitsForIt() throws Exception {
        assertThatThrownBy(() -> readAll(ids()))
                .isInstanceOf(UnrecoverableException.class)
                .hasMessageContaining("no Lance table");

        Stage.Checkpoint waiting;
        try (Stage stage = new Stage(ids().startAfterLatest().waitForTable(), 1)) {
            assertThat(stage.tick().drain()).isEmpty();
            waiting = stage.checkpoint();
        }
        append(1);
        append(1);
        try (Stage stage = new Stage(ids().startAfterLatest().waitForTable(), 1, waiting)) {
            assertThat(stage.drain())
                    .as("all of a table that came later is new")
                    .isEqualTo(inserts(0, 2));
        }
    }

    @Test
    void aPassingErrorIsRetriedWhileTheStreamWaitsForItsTable() throws Exception {
        try (Stage stage = new Stage(ids().waitForTable(), 1)) {
            stage.drain();
            store.setDown(true);
            stage.tick().settle();
            store.heal();
            append(1);

            assertThat(stage.tick().tick().drain()).isEqualTo(inserts(0, 1));
        }
    }

    @Test
    void anEndBeforeTheOldestKeptVersionIsTheOneCalledExpired() {
        threeVersions();
        RowEdits.expire(table, 1);

        assertThatThrownBy(() -> readAll(ids().startFromEarliest().endAtVersion(1)))
                .hasMessageContainingAll("Version 1 of", "has expired", "versions 2 to 3");
    }

    @Test
    void anUnreadableTableIsNotTakenForAMissingOne() {
        store.setDown(true);
        assertThatThrownBy(() -> readAll(ids().waitForTable())).isInstanceOf(StorageException.class);
    }

    @Test
    void metadataTellsTheVersionAndThePlaceOfEachRow() throws Exception {
        Tables.write(
                table,
                RowWrites.Intent.CREATE,
                TableOptions.defaults().withStableRowIds(),
                COLUMNS,
                Tables.longs(7, 9, 2));
        RowEdits.replace(table, id -> id == 7, Tables.longs(9, 10, 2));
        Instant committed = table.latest().timestamp().truncatedTo(java.time.temporal.ChronoUnit.MILLIS);

        assertThat(readAll(ids().metadata("_version", "_rowaddr", "_rowid", "_commit_time")))
                .containsExactly(
                        "+I[8, 2, 1, 1, " + committed + "]", "+I[9, 2, " + (1L << 32) + ", 2, " + committed + "]");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "scan.version=1,scan.tag=x | 'scan.version' and 'scan.tag' cannot",
                "scan.version=1,scan.startup.mode=earliest | 'scan.startup.mode' cannot",
                "scan.startup.version=1,scan.startup.timestamp=0 | cannot be used together",
                "scan.startup.mode=from-version | needs 'scan.startup.version'",
                "scan.startup.mode=latest,scan.startup.version=2 | cannot be used with 'scan.startup.version'",
                "scan.startup.version=5,scan.end.version=4 | is before",
                "scan.startup.version=0 | must be at least 1, not 0",
                "scan.poll-interval=0 s | must be at least 1 ms",
                "scan.timestamp=yesterday | Option 'scan.timestamp': 'yesterday' is not a time",
                "scan.changelog=some | scan.changelog",
                "storage.endpoint=x | no option 'storage.endpoint'. Did you mean 'scan.",
                "read.version=1 | no option 'read.version'. Did you mean 'scan.version'?",
                "scan.verison=1 | no option 'scan.verison'"
            },
            quoteCharacter = '"')
    void wrongOptionsAreRefusedWhenTheSourceIsBuilt(String options, String message) {
        assertThatThrownBy(() -> {
                    LanceSourceBuilder builder = ids();
                    Arrays.stream(options.split(","))
                            .map(pair -> pair.split("="))
                            .forEach(pair -> builder.option(pair[0], pair[1]));
                    builder.buildRowData();
                })
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource({
        "2024-03-01T12:30:00Z, 2024-03-01T12:30:00Z",
        "2024-03-01T12:30:00+02:00, 2024-03-01T10:30:00Z",
        "2024-03-01 12:30:00.250+0200, 2024-03-01T10:30:00.250Z",
        "2024-03-01 12:30:00 -05, 2024-03-01T17:30:00Z",
        "2024-03-01T12:30+01:00[Europe/Paris], 2024-03-01T11:30:00Z",
        "2024-03-01 12:30 America/New_York, 2024-03-01T17:30:00Z",
        "2024-03-01T12:30:00.123456789, 2024-03-01T03:30:00.123456789Z",
        "2024-03-01 12:30, 2024-03-01T03:30:00Z",
        "2024-03-01, 2024-02-29T15:00:00Z",
        "1709296200000, 2024-03-01T12:30:00Z"
    })
    void timesAreReadAsPeopleTypeThem(String text, Instant expected) {
        assertThat(PointsInTime.parse(text, ZoneId.of("Asia/Tokyo"))).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "2024-02-30", "2024-03-01 25:00", "2024-03-01 12:30 Mars", "01/03/2024", "2024-03-01 12"})
    void otherTextIsNoTime(String text) {
        assertThatThrownBy(() -> PointsInTime.parse(text, ZoneOffset.UTC)).hasMessageContaining("is not a time");
    }
}
