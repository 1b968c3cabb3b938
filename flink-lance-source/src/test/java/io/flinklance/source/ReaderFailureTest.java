package io.flinklance.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

/** Flink hides the cause of a failure if the enumerator sends anything to the task that has failed. */
class ReaderFailureTest extends StageTestBase {
    private final IllegalStateException failure = new IllegalStateException("No row 0 is wanted here.");
    private boolean failing = true;
    private boolean thrown;

    private Stage stage() throws Exception {
        return stage(ids());
    }

    private Stage stage(LanceSourceBuilder builder) throws Exception {
        append(1);
        MapFunction<Row, Row> mapper = row -> {
            if (failing) {
                thrown = true;
                throw failure;
            }
            return row;
        };
        return new Stage(builder.build(mapper, Types.ROW(Types.LONG)), 1, null);
    }

    @Test
    void aReaderFailsOnlyOnTheEnumeratorsAnswerAndTakesNoCheckpointUntilThen() throws Exception {
        try (Stage stage = stage()) {
            stage.settle().pollWithoutDelivering(0, () -> thrown);
            assertThatThrownBy(stage::checkpoint).isSameAs(failure);
            assertThatThrownBy(stage::settle).isSameAs(failure);
        }
    }

    @Test
    void theEndOfTheSplitsAnswersAFailureThatCrossedIt() throws Exception {
        try (Stage stage = stage(ids().endAtVersion(2))) {
            stage.settle();
            table.renameColumn("c1", "renamed");
            stage.tick().callWithoutDelivering();
            stage.pollWithoutDelivering(0, () -> thrown);

            assertThatThrownBy(stage::settle).isSameAs(failure);
            assertThatNoException().isThrownBy(stage::settle);
        }
    }

    @Test
    void aFailedReaderIsSentNothingUntilItHasRestarted() throws Exception {
        try (Stage stage = stage()) {
            Stage.Checkpoint checkpoint = stage.settle().checkpoint();
            assertThatThrownBy(stage::drain).isSameAs(failure);
            append(1);
            stage.tick().settle();
            assertThat(stage.gauge("enumerator", "unassignedSplits")).isEqualTo(1);

            failing = false;
            stage.failReader(0, checkpoint);
            assertThat(stage.drain()).isEqualTo(inserts(0, 2));
        }
    }
}
