package io.flinklance.sink.internal.modes;

import io.flinklance.common.internal.UnrecoverableException;
import io.flinklance.internal.connector.model.TableReplacedException;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Operation;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.mutate.fill.FillCounts;
import io.flinklance.internal.table.mutate.fill.FillPart;
import io.flinklance.internal.table.mutate.fill.FillSettings;
import io.flinklance.internal.table.mutate.fill.Filler;
import io.flinklance.internal.table.mutate.fill.RowsLostException;
import io.flinklance.sink.internal.LanceSinkOptions;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.spi.CommitterContext;
import io.flinklance.sink.internal.spi.ModeCommitter;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;

/** Commits fills, and publishes what is overdue while there is no input. */
final class FillModeCommitter implements ModeCommitter<FillPart> {
    private final NewColumns newColumns;
    private final CommitterContext context;
    private final Filler filler;
    private final Counter published;
    private final Counter skipped;
    private final Counter lost;
    private volatile long staged;
    private volatile long indexBytes;

    FillModeCommitter(CommitterContext context) {
        this.context = context;
        this.newColumns = new NewColumns(context);
        this.filler = new Filler(context.table(), fillSettings(context), context.allocator());
        MetricGroup metrics = context.metrics();
        this.published = metrics.counter("fillRowsPublished");
        this.skipped = metrics.counter("fillRowsSkipped");
        this.lost = metrics.counter("fillRowsLost");
        metrics.gauge("fillRowsStaged", () -> staged);
        metrics.gauge("keyIndexBytes", () -> indexBytes);
    }

    private static List<String> declaredColumns(SinkSettings settings) {
        return FillInput.fixed(settings).map(FillInput::filled).orElse(List.of());
    }

    private static FillSettings fillSettings(CommitterContext context) {
        SinkSettings settings = context.settings();
        return new FillSettings(
                Set.copyOf(declaredColumns(settings)),
                settings.get(LanceSinkOptions.FILL_MAX_DELAY),
                settings.get(LanceSinkOptions.FILL_LOST_ROWS) == LanceSinkOptions.RejectedRecords.SKIP,
                settings.mayAddColumns(),
                version -> settings.fileOptions(version, settings.memoryBudget() / 2),
                context.tempDirectory(),
                InstantSource.system());
    }

    /** A row address does not say which table it is of, and would find a row in any. */
    @Override
    public void startsLate() {
        TableContext table = context.table();
        if (FillMode.isKeyed(context.settings()) || table.log().newest().isEmpty()) {
            return;
        }
        table.history()
                .tryLoad(table.log().expected(1))
                .map(Manifest::timestamp)
                .filter(created -> created.isAfter(context.settings().builtAt()) && created.isBefore(Instant.now()))
                .ifPresent(created -> {
                    throw new TableReplacedException(table.uri(), "it was created at " + created + ", after the job");
                });
    }

    @Override
    public void check(FillPart part) {
        part.schemas().forEach(newColumns::check);
    }

    @Override
    public Operation plan(List<FillPart> parts, boolean endOfInput) {
        parts.forEach(part -> part.schemas().forEach(newColumns::planned));
        return withoutRestartLoop(filler.plan(parts, endOfInput));
    }

    @Override
    public Optional<Operation> planIdle(boolean endOfInput) {
        // An earlier run of this job may have staged values under the new name of a column.
        declaredColumns(context.settings()).stream()
                .map(context.columns()::storedName)
                .forEach(filler::adoptColumn);
        return filler.planDue(endOfInput).map(FillModeCommitter::withoutRestartLoop);
    }

    private static Operation withoutRestartLoop(Operation fill) {
        return draft -> {
            try {
                fill.apply(draft);
            } catch (RowsLostException e) {
                throw UnrecoverableException.of(e);
            }
        };
    }

    @Override
    public void committed() {
        FillCounts counts = filler.committed();
        published.inc(counts.published());
        skipped.inc(counts.skipped());
        lost.inc(counts.lost());
        staged = counts.staged();
        indexBytes = filler.indexBytes();
    }

    @Override
    public List<String> files(FillPart part) {
        return part.files();
    }

    @Override
    public void close() {
        filler.close();
    }
}
