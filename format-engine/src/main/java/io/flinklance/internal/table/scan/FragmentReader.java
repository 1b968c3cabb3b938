package io.flinklance.internal.table.scan;

import io.flinklance.CorruptDataException;
import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.file.read.ColumnReader;
import io.flinklance.internal.file.read.DataFileReader;
import io.flinklance.internal.file.read.vector.VectorBuilders;
import io.flinklance.internal.proto.TableProto;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FileLayout;
import io.flinklance.internal.table.manifest.Fragment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Reads ranges of one fragment's physical rows, deleted ones included, across its files. For one thread. */
public final class FragmentReader implements AutoCloseable {
    private static final long TARGET_BATCH_BYTES = BatchMemory.BATCH_BYTES / 4;
    private static final int MAX_BATCH_ROWS = 8192;
    /** Nothing is known of the values' decoded sizes before the first batch, so batches start small. */
    private static final int FIRST_BATCH_ROWS = 128;

    private final BatchMemory memory;
    private final List<DataFileReader> files = new ArrayList<>();
    private final List<Column> columns = new ArrayList<>();
    private final boolean blobContents;
    private long bytesPerRow;

    /** A column's holders, the oldest first: none if it is null, several if a struct gained children. */
    private record Column(LanceField field, List<Holder> holders) {}

    private record Holder(FileLayout layout, ColumnReader reader) {}

    /** @param entries what a {@code FileResolver} gave for this fragment and projection */
    public FragmentReader(
            TableContext table,
            List<TableProto.BasePath> bases,
            Fragment fragment,
            List<DataFile> entries,
            LanceSchema projection,
            BufferAllocator allocator) {
        this(table, bases, fragment, entries, projection, false, allocator);
    }

    /** @param blobContents whether blob columns hold their bytes, as writers take them, instead of descriptors */
    public FragmentReader(
            TableContext table,
            List<TableProto.BasePath> bases,
            Fragment fragment,
            List<DataFile> entries,
            LanceSchema projection,
            boolean blobContents,
            BufferAllocator allocator) {
        this.memory = new BatchMemory(allocator, BatchMemory.BATCH_BYTES, FIRST_BATCH_ROWS);
        this.blobContents = blobContents && projection.fields().stream().anyMatch(FragmentReader::hasBlob);
        projection.fields().forEach(field -> columns.add(new Column(field, new ArrayList<>(1))));
        try {
            for (DataFile entry : entries) {
                open(
                        table.locate(bases, entry),
                        entry,
                        fragment,
                        id -> table.base(bases, id).getUri());
            }
            files.forEach(file -> file.shareMemory(files.size()));
            for (Column column : columns) {
                if (column.holders().isEmpty() && !column.field().nullable()) {
                    throw new CorruptDataException("Fragment " + fragment.id() + " of " + table.uri()
                            + " has no file for the NOT NULL column '"
                            + column.field().name() + "'.");
                }
            }
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private static boolean hasBlob(LanceField field) {
        return field.isBlob() || field.children().stream().anyMatch(FragmentReader::hasBlob);
    }

    private void open(TableContext.Stored stored, DataFile entry, Fragment fragment, IntFunction<String> baseUri) {
        DataFileReader file = DataFileReader.open(stored.store(), stored.key(), entry.sizeBytes(), memory);
        files.add(file);
        if (blobContents) {
            file.fetchBlobs(baseUri);
        }
        if (file.rowCount() != fragment.physicalRows()) {
            throw new CorruptDataException(
                    "Data file " + stored.store().describe(stored.key()) + " has " + file.rowCount()
                            + " rows, but fragment " + fragment.id() + " has " + fragment.physicalRows() + ".");
        }

        bytesPerRow += entry.sizeBytes() / Math.max(1, file.rowCount());
        FileLayout layout = entry.layout();
        for (Column column : columns) {
            if (holds(layout, column.field())) {
                column.holders().add(new Holder(layout, file.column(column.field(), layout::columnOf)));
            }
        }
    }

    /** Whether a file has a column for the field or for one below it. */
    public static boolean holds(FileLayout layout, LanceField field) {
        return layout.columnOf(field.id()) >= 0 || field.children().stream().anyMatch(child -> holds(layout, child));
    }

    /** Says that these rows will be read in order, so that their bytes are fetched in few requests. */
    public void expect(long firstRow, long rowCount) {
        columns.forEach(
                column -> column.holders().forEach(holder -> holder.reader().expect(firstRow, rowCount)));
    }

    /** Rows for the next batch to take a few megabytes, going by the files' sizes and then by the last batch. */
    public int batchRows() {
        int limit = Math.min(memory.trustedRows(), MAX_BATCH_ROWS);
        return (int) Math.max(1, Math.min(limit, TARGET_BATCH_BYTES / Math.max(1, bytesPerRow)));
    }

    /** Makes reads refuse a row that decodes to more than about this, before it takes the memory. */
    public void limitRows(long bytes) {
        memory.limitRows(bytes);
    }

    /** As many of the rows as make a batch, and at least one. The caller closes the batch. */
    public VectorSchemaRoot readSome(long firstRow, long maxRows) {
        return memory.fit(firstRow, (int) Math.min(maxRows, batchRows()), rows -> read(firstRow, rows));
    }

    private VectorSchemaRoot read(long firstRow, int rowCount) {
        List<FieldVector> vectors = new ArrayList<>(columns.size());
        long bytes = 0;
        try {
            for (Column column : columns) {
                List<Holder> holders = column.holders();
                FieldVector vector = holders.isEmpty()
                        ? nulls(column.field(), rowCount)
                        : holders.get(0).reader().read(firstRow, rowCount);
                vectors.add(vector);
                for (int i = 1; i < holders.size(); i++) {
                    try (FieldVector more = holders.get(i).reader().read(firstRow, rowCount)) {
                        graft(
                                column.field(),
                                holders.subList(0, i),
                                holders.get(i).layout(),
                                more,
                                vector);
                    }
                }
                bytes += vector.getBufferSize();
            }
        } catch (RuntimeException e) {
            vectors.forEach(FieldVector::close);
            throw e;
        }

        bytesPerRow = bytes / Math.max(1, rowCount);

        return new VectorSchemaRoot(vectors.stream().map(FieldVector::getField).toList(), vectors, rowCount);
    }

    private FieldVector nulls(LanceField field, int rowCount) {
        return new VectorBuilders(memory, null)
                .nulls(blobContents ? field.toWritableArrow() : field.toPlainArrow(), rowCount);
    }

    /** Moves the children that only a later file holds into the vector read from the earlier ones. */
    private static void graft(
            LanceField field, List<Holder> earlier, FileLayout later, FieldVector from, FieldVector into) {
        for (int i = 0; i < field.children().size(); i++) {
            LanceField child = field.children().get(i);
            if (holds(later, child)) {
                FieldVector source = from.getChildrenFromFields().get(i);
                FieldVector target = into.getChildrenFromFields().get(i);
                if (earlier.stream().anyMatch(holder -> holds(holder.layout(), child))) {
                    graft(child, earlier, later, source, target);
                } else {
                    source.makeTransferPair(target).transfer();
                }
            }
        }
    }

    @Override
    public void close() {
        columns.forEach(
                column -> column.holders().forEach(holder -> holder.reader().close()));
        files.forEach(DataFileReader::close);
    }
}
