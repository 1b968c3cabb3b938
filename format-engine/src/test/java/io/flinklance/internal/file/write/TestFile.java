package io.flinklance.internal.file.write;

import com.google.protobuf.Message;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.file.FileFormat;
import io.flinklance.internal.proto.ArrayProto.ArrayEncoding;
import io.flinklance.internal.proto.FileProto.ColumnMetadata;
import io.flinklance.internal.proto.FileProto.Page;
import io.flinklance.internal.proto.FileProto.TypedMessage;
import io.flinklance.internal.proto.LayoutProto.PageLayout;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FileLayout;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.testing.StockLance;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.lance.ipc.ScanOptions;

/** A table of one data file, written by us, for real Lance to read. */
record TestFile(Path table, Path file) {
    static ObjectStore store(Path directory) {
        return ObjectStores.open(directory.toString(), Map.of("fsync", "false"));
    }

    /** Writes the batch in pieces of the given sizes. */
    static TestFile write(
            Path table, LanceSchema schema, FileWriteOptions options, VectorSchemaRoot batch, IntSupplier pieceRows) {
        String name = "only.lance";
        WriteSchema numbered = WriteSchema.of(null, schema);
        try (BufferAllocator allocator = Allocators.create();
                TableContext context = TableContext.isolated(store(table));
                DataFileWriter writer =
                        DataFileWriter.create(context.store(), "data/" + name, numbered.schema(), options, allocator)) {
            for (int from = 0; from < batch.getRowCount(); ) {
                int to = from + Math.min(batch.getRowCount() - from, pieceRows.getAsInt());
                writer.write(batch, from, to);
                from = to;
            }
            WrittenFile written = writer.finish();
            FileLayout layout = new FileLayout(
                    written.fieldIds(),
                    written.columnIndices(),
                    written.version().major(),
                    written.version().minor());
            new Committer(context).commit(draft -> {
                draft.startAfresh(options.version());
                Fragment fragment = Fragment.unassigned(
                        written.rowCount(), new DataFile(name, layout, written.sizeBytes(), DataFile.NO_BASE));
                draft.addFragment(numbered.bind(draft, true).apply(fragment));
            });
            return new TestFile(table, table.resolve("data").resolve(name));
        }
    }

    List<List<Object>> readByLance(int from, int to, int batchRows) {
        return StockLance.at(table)
                .exactRows(
                        new ScanOptions.Builder().offset(from).limit(to - from).batchSize(batchRows));
    }

    /** The pages of a column, parsed straight from the file. */
    List<Page> pages(int column) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN);
        int entry = (int) bytes.getLong(bytes.limit() - FileFormat.FOOTER_BYTES + Long.BYTES) + column * 2 * Long.BYTES;
        return ColumnMetadata.parseFrom(
                        bytes.slice((int) bytes.getLong(entry), (int) bytes.getLong(entry + Long.BYTES)))
                .getPagesList();
    }

    /** A page's description as protobuf text on one line. */
    static String describe(Page page) throws IOException {
        TypedMessage message = page.getEncoding().getInline().getMessage();
        Message parsed = message.getTypeUrl().equals(FileFormat.PAGE_LAYOUT_URL)
                ? PageLayout.parseFrom(message.getValue())
                : ArrayEncoding.parseFrom(message.getValue());
        return parsed.toString().replaceAll("\\s+", " ");
    }
}
