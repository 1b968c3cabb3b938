package io.flinklance.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.testing.CapturedLog;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.event.Level;

class AutoCleanupWarningTest extends StageTestBase {
    private CapturedLog log;

    @BeforeEach
    void captureLog() {
        log = CapturedLog.start();
        append(1);
    }

    @AfterEach
    void releaseLog() {
        log.close();
    }

    @Test
    void aRunningConsumerWarnsOnceWhenTheCleanupIsTurnedOn() throws Exception {
        try (Stage stage = new Stage(ids().consumerId("job"), 1)) {
            stage.drain();
            assertThat(warnings()).isEmpty();

            turnOn();
            stage.tick().drain();
            append(1);
            stage.tick().drain();
        }

        assertThat(warnings()).singleElement().asString().contains("consumer 'job'", "older_than=1h");
    }

    @Test
    void onlyAHolderWarns(@TempDir Path view) throws Exception {
        turnOn();
        readAll(ids());
        assertThat(warnings()).isEmpty();

        readAll(ids().consumerId("job"));
        table.maintenance().resetConsumer("other", 1);
        table.maintenance().publish(view.toString());

        assertThat(warnings()).hasSize(3);
        assertThat(String.join("\n", warnings())).containsSubsequence("'job'", "'other'", "the view at");
    }

    private void turnOn() {
        Tables.commit(table, draft -> {
            draft.setConfig("lance.auto_cleanup.interval", "20");
            draft.setConfig("lance.auto_cleanup.older_than", "1h");
        });
    }

    private List<String> warnings() {
        return log.messages(Level.WARN).stream()
                .filter(line -> line.contains("lance.auto_cleanup"))
                .toList();
    }
}
