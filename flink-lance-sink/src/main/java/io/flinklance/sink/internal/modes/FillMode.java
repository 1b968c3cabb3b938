package io.flinklance.sink.internal.modes;

import io.flinklance.internal.connector.CommitReport;
import io.flinklance.internal.connector.TargetTable;
import io.flinklance.internal.connector.VersionDetails;
import io.flinklance.internal.connector.WriteCommitter;
import io.flinklance.internal.connector.WriteOptions;
import io.flinklance.internal.connector.WriteResult.Filled;
import io.flinklance.internal.connector.model.FillSettings;
import io.flinklance.internal.connector.model.TableReplacedException;
import io.flinklance.sink.internal.AddressColumns;
import io.flinklance.sink.internal.LanceSinkOptions;
import io.flinklance.sink.internal.PerType;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.spi.CommitterContext;
import io.flinklance.sink.internal.spi.ModeWriter;
import io.flinklance.sink.internal.spi.PartSerializer;
import io.flinklance.sink.internal.spi.Router;
import io.flinklance.sink.internal.spi.SinkMode;
import io.flinklance.sink.internal.spi.WriterContext;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Implements {@code sink.mode = 'fill-columns'}, in which each record sets some columns of a row that exists. */
public final class FillMode implements SinkMode<Filled> {
    private static final long serialVersionUID = 1L;

    private final List<String> key;

    FillMode(SinkSettings settings) {
        this.key = FillInput.keyOf(settings);
        FillInput.fixed(settings);
    }

    /** Whether rows are named by key, which is what gives updates and deletions in the input a meaning. */
    public static boolean isKeyed(SinkSettings settings) {
        return !FillInput.keyOf(settings).isEmpty();
    }

    @Override
    public Optional<Router> router() {
        return Optional.of(key.isEmpty() ? new FragmentRouter() : new KeyRouter(key));
    }

    @Override
    public ModeWriter<Filled> createWriter(WriterContext context) {
        return new FillModeWriter(context);
    }

    @Override
    public WriteCommitter<Filled> createCommitter(CommitterContext context) {
        SinkSettings settings = context.settings();
        WriteOptions options = settings.writeOptions();
        FillSettings fill = new FillSettings(
                Set.copyOf(FillInput.fixed(settings).map(FillInput::filled).orElse(List.of())),
                settings.get(LanceSinkOptions.FILL_MAX_DELAY),
                settings.get(LanceSinkOptions.FILL_LOST_ROWS) == LanceSinkOptions.RejectedRecords.SKIP,
                "'" + LanceSinkOptions.FILL_LOST_ROWS.key() + "' = 'skip'",
                settings.mayAddColumns(),
                version -> options.fileOptions(version, options.memoryBudget() / 2),
                context.tempDirectory(),
                InstantSource.system());
        return WriteCommitter.ofFills(context.table(), fill, context.allocator());
    }

    @Override
    public Consumer<CommitReport.RowCounts> registerMetrics(MetricGroup group) {
        Counter published = group.counter("fillRowsPublished");
        Counter skipped = group.counter("fillRowsSkipped");
        Counter lost = group.counter("fillRowsLost");
        AtomicLong staged = new AtomicLong();
        AtomicLong indexBytes = new AtomicLong();
        group.gauge("fillRowsStaged", staged::get);
        group.gauge("keyIndexBytes", indexBytes::get);
        return counts -> {
            published.inc(counts.published());
            skipped.inc(counts.skipped());
            lost.inc(counts.lost());
            staged.set(counts.staged());
            indexBytes.set(counts.keyIndexBytes());
        };
    }

    /** A row address does not say which table it is of, and would find a row in any. */
    @Override
    public void startsLate(CommitterContext context) {
        TargetTable table = context.table();
        if (!key.isEmpty() || table.newest() == null) {
            return;
        }
        table.find(1)
                .map(VersionDetails::timestamp)
                .filter(created -> created.isAfter(context.settings().builtAt()) && created.isBefore(Instant.now()))
                .ifPresent(created -> {
                    throw new TableReplacedException(table.uri(), "it was created at " + created + ", after the job");
                });
    }

    @Override
    public PartSerializer<Filled> partSerializer() {
        return new PartSerializer<>(Filled::decode);
    }

    /** One writer sees all values for a fragment, and so can write a column file that needs no merge. */
    private static final class FragmentRouter implements Router {
        private static final long serialVersionUID = 1L;

        private transient @Nullable PerType<Integer> positions;

        @Override
        public int channel(RowType type, RowData row, int channels) {
            if (positions == null) {
                positions = new PerType<>(FragmentRouter::addressPosition);
            }
            int position = positions.get(type);
            return position < 0 || row.isNullAt(position) ? 0 : (int) ((row.getLong(position) >>> 32) % channels);
        }

        private static int addressPosition(RowType type) {
            int position = type.getFieldIndex(AddressColumns.ADDRESS);
            return position >= 0 && type.getTypeAt(position).is(LogicalTypeRoot.BIGINT) ? position : -1;
        }
    }
}
