package io.flinklance.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.testing.CapturedLog;
import io.flinklance.testing.RowEdits;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.slf4j.event.Level;

class SourceLogTest extends StageTestBase {
    private static List<String> linesOf(Stage stage) throws Exception {
        try (CapturedLog log = CapturedLog.start()) {
            stage.tick().drain();
            return log.messages(Level.INFO);
        }
    }

    @Test
    void theStartAndASchemaChangeTakeOneLineEachAndOtherPollsNone() throws Exception {
        append(1);
        try (Stage stage = new Stage(ids(), 2)) {
            assertThat(linesOf(stage))
                    .containsExactly("Reading " + store.uri() + " starts with a full scan of version 1.");
            assertThat(linesOf(stage)).isEmpty();
            append(1);
            assertThat(linesOf(stage)).isEmpty();
            table.renameColumn("c1", "renamed");
            assertThat(linesOf(stage))
                    .containsExactly("Version 3 of " + store.uri()
                            + " changed the schema: new or altered columns [renamed], former ones [c1].");
            assertThat(linesOf(stage)).isEmpty();
        }
    }

    @Test
    void aRestoreNamesTheOldestWorkThatAnyReaderHeld() throws Exception {
        append(1);
        append(2);
        append(1);
        Stage.Checkpoint checkpoint;
        try (Stage stage = new Stage(ids().startFromVersion(2), 2)) {
            checkpoint = stage.settle().checkpoint();
        }
        try (Stage stage = new Stage(ids(), 2, checkpoint)) {
            assertThat(linesOf(stage))
                    .containsExactly(
                            "Reading " + store.uri() + " was restored, and goes on with the changes of version 2.");
        }
    }

    @Test
    void aStartFromAStoredPositionNamesTheConsumer() throws Exception {
        append(1);
        append(1);
        table.maintenance().resetConsumer("job", 2);
        try (Stage stage = new Stage(ids().consumerId("job"), 1)) {
            assertThat(linesOf(stage))
                    .containsExactly("Reading " + store.uri()
                            + " starts with the changes of version 2, where consumer 'job' stopped.");
        }
    }

    @Test
    void theErrorsOfPlanningNameTheSourcesOptions() throws Exception {
        append(2);
        RowEdits.delete(table, id -> id == 0);
        assertThatThrownBy(() -> readAll(ids().startFromVersion(2)))
                .hasMessageEndingWith(
                        " changed or removed rows, which 'scan.changelog' = 'append' cannot emit. Use 'full' to"
                                + " emit such changes, or 'append-ignore-changes' to pass over them.");
    }
}
