package io.flinklance.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.testing.CapturedLog.Line;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

class CapturedLogTest {
    @Test
    void oldAndNewLoggersAreHeardOnlyWhileItIsOpen() {
        Logger old = LoggerFactory.getLogger("io.flinklance.Old");
        boolean wasEnabled = old.isInfoEnabled();

        try (CapturedLog log = CapturedLog.start()) {
            old.debug("too fine");
            old.info("version {}", 2);
            LoggerFactory.getLogger("io.flinklance.New").warn("a - b", new IllegalStateException("the cause"));

            assertThat(log.lines())
                    .containsExactly(
                            new Line(Level.INFO, "io.flinklance.Old", "version 2"),
                            new Line(Level.WARN, "io.flinklance.New", "a - b"));
            assertThat(log.text()).contains("the cause");
        }

        assertThat(old.isInfoEnabled()).isEqualTo(wasEnabled);
        assertThat(LoggerFactory.getLogger("io.flinklance.New").isInfoEnabled()).isEqualTo(wasEnabled);
    }
}
