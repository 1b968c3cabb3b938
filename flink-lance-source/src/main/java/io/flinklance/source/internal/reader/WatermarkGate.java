package io.flinklance.source.internal.reader;

import java.time.Duration;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceOutput;
import org.jspecify.annotations.Nullable;

/**
 * Lets a reader's watermark out only between versions.
 *
 * <p>The fragments of one version come from parallel writers and cover the same times, so a watermark taken from one
 * would make the next one late. Flink's own output for a split does not help: it ends with the split, often before it
 * has seen one periodic watermark. So all rows go through one lasting output, and a second one without rows holds the
 * combined watermark down while a version is unfinished.
 */
final class WatermarkGate<T> {
    private static final String ROWS = "rows";

    /** An output without rows goes idle under {@code withIdleness}, so the hold is replaced before that. */
    private static final long HOLD_LIFE_NANOS = Duration.ofMillis(100).toNanos();

    /** While rows go out quickly, the clock is read only once in this many. */
    private static final int MAX_ROWS_PER_LOOK = 64;

    private static final long FAST_NANOS = Duration.ofMillis(1).toNanos();

    private final ReaderOutput<T> main;
    private final SourceOutput<T> rows;
    private @Nullable SourceOutput<T> hold;
    private long holds;
    private long heldAtNanos;
    private long lookedAtNanos;
    private int rowsPerLook = 1;
    private int rowsUntilLook;

    WatermarkGate(ReaderOutput<T> main) {
        this.main = main;
        this.rows = main.createOutputForSplit(ROWS);
    }

    SourceOutput<T> rows() {
        return rows;
    }

    /** Drops the output that Flink made for a split. */
    void dismiss(String splitId) {
        main.createOutputForSplit(splitId);
        main.releaseOutputForSplit(splitId);
    }

    /** Holds the watermark down. The reader calls this before each batch. */
    void hold() {
        long now = System.nanoTime();
        if (hold != null && now - heldAtNanos < HOLD_LIFE_NANOS) {
            return;
        }
        SourceOutput<T> next = main.createOutputForSplit(holdId(holds + 1));
        if (hold == null) {
            main.markActive();
            rows.markActive();
        }
        release();
        hold = next;
        holds++;
        heldAtNanos = now;
    }

    /** The reader calls this before each row, since slow operators can make one batch outlast the idle timeout. */
    void keepHolding() {
        if (--rowsUntilLook <= 0) {
            long now = System.nanoTime();
            rowsPerLook = now - lookedAtNanos < FAST_NANOS ? Math.min(2 * rowsPerLook, MAX_ROWS_PER_LOOK) : 1;
            rowsUntilLook = rowsPerLook;
            lookedAtNanos = now;
            hold();
        }
    }

    /** Emits the watermark of the rows so far, and goes on holding. */
    void publish() {
        if (hold != null) {
            hold.markIdle();
            hold.markActive();
        }
    }

    /** Stops holding. The reader repeats this while it is idle, since a periodic watermark makes the reader active again. */
    void open(boolean idle) {
        release();
        if (idle) {
            rows.markIdle();
            main.markIdle();
        }
    }

    private void release() {
        if (hold != null) {
            main.releaseOutputForSplit(holdId(holds));
            hold = null;
        }
    }

    private static String holdId(long number) {
        return "hold-" + number % 2;
    }
}
