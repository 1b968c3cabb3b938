package io.flinklance.internal.connector;

import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.store.Pending;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Manifest;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the newest version while a writer finishes the files of a checkpoint, so that its next row need not wait for
 * that. The answer serves only a row that follows at once. A writer whose rows came later the last time does not look
 * early, which would double its requests. For one thread.
 */
final class EarlyLook implements AutoCloseable {
    static final Duration AT_ONCE = Duration.ofMillis(50);

    private final TableContext table;
    private final LongSupplier nanoTime;
    private @Nullable Pending<Optional<Manifest>> look;
    private OptionalLong finishedAt = OptionalLong.empty();
    private boolean rowsFollowAtOnce = true;

    EarlyLook(TableContext table, LongSupplier nanoTime) {
        this.table = table;
        this.nanoTime = nanoTime;
    }

    <T> T during(Supplier<T> finishFiles) {
        close();
        Overlap overlap = table.store().overlap();
        if (overlap.isParallel() && rowsFollowAtOnce) {
            look = overlap.start(table.history()::newest);
        }
        T finished = finishFiles.get();
        finishedAt = OptionalLong.of(nanoTime.getAsLong());
        return finished;
    }

    Optional<Manifest> newest() {
        boolean atOnce = finishedAt.isPresent() && nanoTime.getAsLong() - finishedAt.getAsLong() <= AT_ONCE.toNanos();
        if (finishedAt.isPresent()) {
            rowsFollowAtOnce = atOnce;
        }
        try {
            return look != null && atOnce ? look.get() : table.history().newest();
        } finally {
            close();
        }
    }

    @Override
    public void close() {
        finishedAt = OptionalLong.empty();
        if (look != null) {
            look.close();
            look = null;
        }
    }
}
