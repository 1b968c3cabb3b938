package io.flinklance.testing;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.FragmentWriter;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Overlay;
import java.util.List;
import java.util.function.IntFunction;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.roaringbitmap.RoaringBitmap;

/** Commits overlays at chosen levels, a version each, where a fill would choose the level itself. */
public final class Overlays {
    private Overlays() {}

    /** @param values gives the columns' values at an offset */
    public static DataFile put(
            TableHandle table,
            long fragment,
            int level,
            List<String> columns,
            RoaringBitmap offsets,
            IntFunction<List<Object>> values) {
        DataFile overlay = write(
                        table, columns, offsets.stream().mapToObj(values).toList())
                .asOverlay(Overlay.of(level, offsets));
        Tables.commit(table, draft -> draft.replaceColumns(fragment, overlay, offsets));
        return overlay;
    }

    /** Writes a file of some columns, which no version names yet. */
    public static DataFile write(TableHandle table, List<String> columns, List<List<Object>> rows) {
        LanceSchema schema = table.context().latest().schema().select(columns);
        FileWriteOptions options =
                FileWriteOptions.defaults(table.context().latest().fileVersion());
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema, rows);
                FragmentWriter writer = FragmentWriter.ofOneFile(table.context().store(), schema, options, allocator)) {
            writer.write(batch);
            return writer.finishOneFile();
        }
    }
}
