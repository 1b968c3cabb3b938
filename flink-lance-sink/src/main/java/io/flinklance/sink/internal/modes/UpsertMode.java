package io.flinklance.sink.internal.modes;

import io.flinklance.internal.connector.CommitReport;
import io.flinklance.internal.connector.WriteCommitter;
import io.flinklance.internal.connector.WriteResult.Upserted;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.spi.CommitterContext;
import io.flinklance.sink.internal.spi.ModeWriter;
import io.flinklance.sink.internal.spi.PartSerializer;
import io.flinklance.sink.internal.spi.Router;
import io.flinklance.sink.internal.spi.SinkMode;
import io.flinklance.sink.internal.spi.WriterContext;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;

/** Implements {@code sink.mode = 'upsert'}, in which the last change of each primary key decides its row. */
final class UpsertMode implements SinkMode<Upserted> {
    private static final long serialVersionUID = 1L;

    private final List<String> key;

    UpsertMode(SinkSettings settings) {
        this.key = settings.primaryKey();
        if (key.isEmpty()) {
            throw new IllegalArgumentException(
                    "'sink.mode' = 'upsert' needs a primary key. Declare PRIMARY KEY (...) NOT ENFORCED, or call"
                            + " primaryKey(...) on the builder.");
        }
        settings.fixedType().ifPresent(type -> PrimaryKeys.requireIn(type, key));
    }

    @Override
    public Optional<Router> router() {
        return Optional.of(new KeyRouter(key));
    }

    @Override
    public ModeWriter<Upserted> createWriter(WriterContext context) {
        return new UpsertModeWriter(context);
    }

    @Override
    public WriteCommitter<Upserted> createCommitter(CommitterContext context) {
        return WriteCommitter.ofUpserts(context.table(), context.tempDirectory(), context.allocator());
    }

    @Override
    public Consumer<CommitReport.RowCounts> registerMetrics(MetricGroup group) {
        Counter replaced = group.counter("upsertRowsReplaced");
        AtomicLong indexBytes = new AtomicLong();
        group.gauge("keyIndexBytes", indexBytes::get);
        return counts -> {
            replaced.inc(counts.replaced());
            indexBytes.set(counts.keyIndexBytes());
        };
    }

    @Override
    public PartSerializer<Upserted> partSerializer() {
        return new PartSerializer<>(Upserted::decode);
    }
}
