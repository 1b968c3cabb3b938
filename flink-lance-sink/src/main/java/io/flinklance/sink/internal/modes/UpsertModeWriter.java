package io.flinklance.sink.internal.modes;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.commit.FragmentWriter;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.mutate.InputRows;
import io.flinklance.internal.table.mutate.upsert.UpsertPart;
import io.flinklance.internal.table.mutate.upsert.UpsertWriter;
import io.flinklance.sink.internal.LanceSinkOptions;
import io.flinklance.sink.internal.PerType;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.columns.FollowedType;
import io.flinklance.sink.internal.spi.ModeWriter;
import io.flinklance.sink.internal.spi.WriterContext;
import java.util.List;
import java.util.Objects;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Writes insertions and new values as rows, and retractions as keys alone. */
final class UpsertModeWriter implements ModeWriter<UpsertPart> {
    private final WriterContext context;
    private final List<String> keyNames;
    private final RowBuffers buffers;
    private final PerType<RowBuffers.Buffer> rows = new PerType<>(this::openRows);
    private final PerType<RowBuffers.Buffer> removals = new PerType<>(this::openRemovals);
    private @Nullable WriteSchema key;
    private @Nullable UpsertWriter files;

    UpsertModeWriter(WriterContext context) {
        this.context = context;
        this.keyNames = context.settings().primaryKey();
        this.buffers = new RowBuffers(context, this::writeOut);
    }

    @Override
    public void write(RowType type, RowData row) {
        (ModeWriter.isRetraction(row) ? removals : rows).get(type).add(row);
    }

    private RowBuffers.Buffer openRows(RowType type) {
        FollowedType followed = context.schemas().follow(type);
        List<String> storedKey = requireKey(followed);
        WriteSchema admitted = context.schemas().admitWholeRows(followed.stored());
        key = admitted.select(storedKey);
        return buffers.keyed(followed.stored(), admitted, key);
    }

    /** A retraction may lack every column but the key, or have nulls in them. */
    private RowBuffers.Buffer openRemovals(RowType type) {
        FollowedType followed = context.schemas().follow(type);
        RowType stored = followed.stored();
        List<RowType.RowField> keyFields = requireKey(followed).stream()
                .map(name -> stored.getFields().get(stored.getFieldIndex(name)))
                .toList();
        key = context.schemas().admit(new RowType(false, keyFields));
        return buffers.removals(stored, key);
    }

    /** Returns the key's names in the table. A key that it cannot match is no fault of one record, so it is never skipped. */
    private List<String> requireKey(FollowedType type) {
        PrimaryKeys.requireIn(type.input(), keyNames);
        List<String> storedKey = type.storedKey(keyNames);
        Manifest table = context.schemas().manifest();
        if (table == null) {
            return storedKey;
        }
        boolean keepsRows = !table.fragments().isEmpty() && !context.settings().overwrites();
        for (String name : storedKey) {
            LanceField column = table.schema().field(name).orElse(null);
            if (column == null && keepsRows) {
                throw new SchemaMismatchException("The table has rows but no column '" + name
                        + "', so the primary key would match none of them. Correct its name, or add and fill the column"
                        + " first.");
            }
            if (column != null && column.isJson()) {
                throw new SchemaMismatchException("The key column '" + name
                        + "' holds JSON, whose text Lance does not keep. Use a string column as the key.");
            }
        }
        return storedKey;
    }

    private void writeOut(InputRows arrivals) {
        if (files == null) {
            files = new UpsertWriter(context.table().store(), this::newFiles, context.allocator());
        }
        files.write(arrivals);
    }

    private FragmentWriter newFiles(WriteSchema schema) {
        SinkSettings settings = context.settings();
        long memory = settings.memoryBudget() / 2 / UpsertWriter.MAX_OPEN_FILES;
        return new FragmentWriter(
                context.table().store(),
                schema.schema(),
                settings.fileOptions(context.schemas().fileVersion(), memory),
                context.allocator(),
                settings.get(LanceSinkOptions.MAX_ROWS_PER_FILE),
                settings.get(LanceSinkOptions.MAX_FILE_SIZE).getBytes());
    }

    @Override
    public List<UpsertPart> prepareCommit() {
        buffers.flush();
        List<UpsertPart> parts = files == null ? List.of() : List.of(files.finish(Objects.requireNonNull(key)));
        parts.stream()
                .flatMap(part -> part.streams().stream())
                .flatMap(stream -> stream.files().stream())
                .forEach(file -> context.metrics().getNumBytesSendCounter().inc(file.sizeBytes()));
        close();
        return parts;
    }

    @Override
    public void close() {
        rows.clear();
        removals.clear();
        buffers.close();
        if (files != null) {
            files.close();
            files = null;
        }
    }
}
