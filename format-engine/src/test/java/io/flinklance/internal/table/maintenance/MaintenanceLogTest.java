package io.flinklance.internal.table.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.table.maintenance.compact.Compactor;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.testing.CapturedLog;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.event.Level;

class MaintenanceLogTest {
    @Test
    void aCompactionLogsOneLineIfItHadWork(@TempDir Path directory) {
        try (TestTable table = TestTable.create(directory, TestTable.FLAT, 3);
                CapturedLog log = CapturedLog.start()) {
            table.delete(0, 1, 2);
            table.compact();
            table.compact();

            assertThat(log.messages(Level.INFO, Compactor.class))
                    .containsExactly(
                            "Compacted " + table.store.uri()
                                    + " in version 5: 3 fragment(s) became 1, with 28 row(s) rewritten and 2 deleted row(s) dropped");
        }
    }

    @Test
    void anExpiryLogsOneLineIfItRemovedSomething(@TempDir Path directory) {
        try (TestTable table = TestTable.create(directory, TestTable.FLAT, 5);
                CapturedLog log = CapturedLog.start()) {
            table.maintenance().expire(Retention.of(1, null), true, Progress.NONE);
            table.expire(2);
            table.expire(2);

            assertThat(log.messages(Level.INFO, Expiry.class))
                    .containsExactly(
                            "Expired 3 version(s) of " + table.store.uri() + ": 6 file(s) removed, 2 version(s) left");
        }
    }
}
