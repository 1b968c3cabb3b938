package io.flinklance.internal.table.mutate.upsert;

import io.flinklance.internal.arrow.VectorCopy;
import io.flinklance.internal.connector.model.RowTargets;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.Uploads;
import io.flinklance.internal.table.commit.FragmentWriter;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.mutate.InputRows;
import io.flinklance.internal.table.mutate.LooseFile;
import io.flinklance.internal.table.mutate.PartWriter;
import io.flinklance.internal.table.mutate.key.KeyLog;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;

/** Writes the rows and the key log of one {@link UpsertPart}. */
public final class UpsertWriter implements PartWriter {
    /** Each open file buffers pages, so this bounds memory however many schemas there are. */
    public static final int MAX_OPEN_FILES = 2;

    private final Function<WriteSchema, FragmentWriter> newWriter;
    private final BufferAllocator allocator;
    private final Uploads uploads;
    private final KeyLog.EntryWriter log;
    private final Map<WriteSchema, SchemaFiles> outputs = new LinkedHashMap<>();
    private final Deque<SchemaFiles> open = new ArrayDeque<>();
    private @Nullable WriteSchema key;

    private record SchemaFiles(int stream, FragmentWriter writer, List<LooseFile> files) {
        List<LooseFile> finishFile() {
            writer.finish().forEach(fragment -> files.add(LooseFile.of(fragment)));
            return files;
        }
    }

    public UpsertWriter(ObjectStore store, Function<WriteSchema, FragmentWriter> newWriter, BufferAllocator allocator) {
        this.newWriter = newWriter;
        this.allocator = allocator;
        this.uploads = new Uploads(store);
        this.log = new KeyLog.EntryWriter(uploads);
    }

    /** Takes rows whose targets are key digests. Only the last one of each key reaches a file. */
    @Override
    public void write(InputRows input, @Nullable WriteSchema key) {
        this.key = key;
        for (InputRows.Selection selection : input.lastPerTarget()) {
            InputRows.SchemaBatch batch = selection.batch();
            int stream = KeyLog.REMOVAL;
            if (!batch.removal()) {
                SchemaFiles output = outputFor(batch.schema());
                VectorCopy.withRows(batch.rows(), selection.rows(), allocator, output.writer::write);
                stream = output.stream;
            }
            RowTargets keys = batch.targets();
            for (int row : selection.rows()) {
                log.add(keys.high(row), keys.low(row), stream);
            }
        }
    }

    private SchemaFiles outputFor(WriteSchema schema) {
        SchemaFiles output = outputs.computeIfAbsent(
                schema,
                s -> new SchemaFiles(outputs.size(), newWriter.apply(s).uploadingWith(uploads), new ArrayList<>()));
        open.remove(output);
        open.addLast(output);
        if (open.size() > MAX_OPEN_FILES) {
            open.removeFirst().finishFile();
        }
        return output;
    }

    @Override
    public UpsertPart finish() {
        List<UpsertPart.RowStream> streams = new ArrayList<>();
        outputs.forEach((schema, output) -> streams.add(new UpsertPart.RowStream(schema, output.finishFile())));
        UpsertPart part = new UpsertPart(Objects.requireNonNull(key), log.finish(), log.sizeInBytes(), streams);
        uploads.await();
        return part;
    }

    @Override
    public void close() {
        try (uploads;
                log) {
            outputs.values().forEach(output -> output.writer.close());
        }
    }
}
