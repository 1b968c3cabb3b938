package io.flinklance.sink.internal.modes;

import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.table.commit.Operation;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.mutate.upsert.UpsertPart;
import io.flinklance.internal.table.mutate.upsert.Upserter;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.columns.TableSetup;
import io.flinklance.sink.internal.spi.CommitterContext;
import io.flinklance.sink.internal.spi.ModeCommitter;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.metrics.Counter;

/** Commits upserts, creating the table with the first of them that has rows. */
final class UpsertModeCommitter implements ModeCommitter<UpsertPart> {
    private final SinkSettings settings;
    private final NewColumns newColumns;
    private final Upserter upserter;
    private final Counter rowsReplaced;
    private volatile long indexBytes;

    UpsertModeCommitter(CommitterContext context) {
        this.settings = context.settings();
        this.newColumns = new NewColumns(context);
        this.upserter = new Upserter(context.table(), context.tempDirectory(), context.allocator());
        this.rowsReplaced = context.metrics().counter("upsertRowsReplaced");
        context.metrics().gauge("keyIndexBytes", () -> indexBytes);
    }

    @Override
    public void check(UpsertPart part) {
        schemasOf(part).forEach(newColumns::check);
    }

    private static Stream<WriteSchema> schemasOf(UpsertPart part) {
        return Stream.concat(Stream.of(part.key()), part.streams().stream().map(UpsertPart.RowStream::schema));
    }

    @Override
    public Operation plan(List<UpsertPart> parts, boolean endOfInput) {
        parts.stream().flatMap(UpsertModeCommitter::schemasOf).forEach(newColumns::planned);
        boolean tableWasMissing = parts.stream().anyMatch(part -> part.key().version() == 0);
        Optional<FileVersion> version = parts.stream()
                .flatMap(part -> part.streams().stream())
                .map(stream -> stream.files().get(0).layout().version())
                .findFirst();
        Operation upsert = upserter.plan(parts, settings.mayAddColumns() || tableWasMissing);
        return draft -> {
            if (tableWasMissing && !draft.exists()) {
                if (version.isEmpty()) {
                    return;
                }
                TableSetup.createIfMissing(draft, settings, version.get());
            }
            upsert.apply(draft);
        };
    }

    @Override
    public void committed() {
        rowsReplaced.inc(upserter.committed());
        indexBytes = upserter.indexBytes();
    }

    @Override
    public List<String> files(UpsertPart part) {
        return part.files();
    }

    @Override
    public void close() {
        upserter.close();
    }
}
