package io.flinklance.benchmarks.overlay;

import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.FragmentWriter;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Overlay;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.internal.table.scan.ScanTask;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.roaringbitmap.RoaringBitmap;

/** The files of one fragment with a column of each kind, which no version names. Each file holds one column. */
final class OverlaidFragment {
    private static final int BATCH_ROWS = 8192;

    private final TableContext table;
    private final BufferAllocator allocator;
    private final int rows;
    private final LanceSchema schema;
    private final List<DataFile> wholeFiles = new ArrayList<>();
    private final Random random = new Random(1);

    OverlaidFragment(TableContext table, BufferAllocator allocator, int rows, int dimensions) {
        this.table = table;
        this.allocator = allocator;
        this.rows = rows;
        this.schema = new LanceSchema(List.of(
                LanceField.of(0, "long", "int64", true),
                LanceField.of(1, "string", "string", true),
                LanceField.of(2, "vector", "fixed_size_list:float:" + dimensions, true)));
        schema.names().forEach(name -> wholeFiles.add(write(name, rows)));
    }

    List<String> columns() {
        return schema.names();
    }

    /** Writes the most overlays allowed for each column. Together they cover this many cells of it, chosen at random. */
    List<DataFile> overlays(int cells) {
        int[] offsets = random.ints(0, rows).distinct().limit(cells).toArray();
        List<DataFile> overlays = new ArrayList<>();
        for (int level = 1; level <= Overlay.MAX_LEVEL; level++) {
            RoaringBitmap covered = RoaringBitmap.bitmapOfUnordered(Arrays.copyOfRange(
                    offsets, (level - 1) * cells / Overlay.MAX_LEVEL, level * cells / Overlay.MAX_LEVEL));
            for (String name : columns()) {
                overlays.add(write(name, covered.getCardinality()).asOverlay(Overlay.of(level, covered)));
            }
        }
        return overlays;
    }

    ScanTask task(List<String> names, List<DataFile> overlays) {
        LanceSchema columns = schema.select(names);
        List<DataFile> files = Stream.concat(wholeFiles.stream(), overlays.stream())
                .filter(file -> columns.fields().stream().anyMatch(field -> FragmentReader.holds(file.layout(), field)))
                .toList();
        return new ScanTask(List.of(), Fragment.unassigned(rows, files.get(0)), files, columns, false);
    }

    /** Decodes every row into Arrow vectors, from opening the files to closing them. */
    void scan(ScanTask task) {
        try (FragmentReader reader = new FragmentReader(table, task, allocator)) {
            reader.selectRange(0, rows).forEach(batch -> {});
        }
    }

    private DataFile write(String name, int count) {
        LanceSchema column = schema.select(List.of(name));
        FileWriteOptions options = FileWriteOptions.defaults(FileVersion.V2_2);
        try (FragmentWriter writer = FragmentWriter.ofOneFile(table.store(), column, options, allocator);
                VectorSchemaRoot batch = VectorSchemaRoot.create(column.toWritableArrow(), allocator)) {
            for (int done = 0; done < count; done += BATCH_ROWS) {
                int size = Math.min(BATCH_ROWS, count - done);
                batch.allocateNew();
                for (int row = 0; row < size; row++) {
                    setRandom(batch.getVector(0), row);
                }
                batch.setRowCount(size);
                writer.write(batch);
            }
            return writer.finishOneFile();
        }
    }

    private void setRandom(FieldVector vector, int row) {
        if (vector instanceof BigIntVector numbers) {
            numbers.setSafe(row, random.nextLong());
        } else if (vector instanceof VarCharVector texts) {
            String text = "https://example.com/" + Long.toString(random.nextLong() >>> random.nextInt(40), 36);
            texts.setSafe(row, text.getBytes(StandardCharsets.UTF_8));
        } else if (vector instanceof FixedSizeListVector lists) {
            int first = lists.startNewValue(row);
            for (int i = 0; i < lists.getListSize(); i++) {
                ((Float4Vector) lists.getDataVector()).setSafe(first + i, random.nextFloat());
            }
        }
    }
}
