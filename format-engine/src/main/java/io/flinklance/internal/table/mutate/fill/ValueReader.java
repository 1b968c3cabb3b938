package io.flinklance.internal.table.mutate.fill;

import io.flinklance.CorruptDataException;
import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.file.read.ColumnReader;
import io.flinklance.internal.file.read.DataFileReader;
import io.flinklance.internal.file.read.io.ReadSizes;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.RandomAccessObject;
import io.flinklance.internal.table.mutate.LooseFile;
import java.util.HashMap;
import java.util.Map;
import org.apache.arrow.vector.FieldVector;

/** Reads ranges of a staged file or an overlay, and nothing beyond them, since many such files may be open at once. */
final class ValueReader implements AutoCloseable {
    private final LooseFile file;
    private final DataFileReader reader;
    private final Map<Integer, ColumnReader> columns = new HashMap<>();

    static ValueReader of(ObjectStore store, LooseFile file, BatchMemory memory) {
        return new ValueReader(store, file, DataFileReader.open(store, file.key(), file.sizeBytes(), memory));
    }

    /** From a remote store this fetches the whole file, which must fit in memory, in one request. */
    static ValueReader ofWhole(ObjectStore store, LooseFile file, BatchMemory memory) {
        if (!store.isRemote()) {
            return of(store, file, memory);
        }
        ReadSizes atOnce = new ReadSizes(
                0, Math.toIntExact(file.sizeBytes()), ReadSizes.LOCAL.gap(), ReadSizes.LOCAL.request(), false);
        RandomAccessObject object = store.open(file.key(), file.sizeBytes());
        return new ValueReader(store, file, DataFileReader.open(store, file.key(), object, atOnce, memory));
    }

    static ValueReader ofCopy(ObjectStore store, LooseFile file, RandomAccessObject copy, BatchMemory memory) {
        return new ValueReader(store, file, DataFileReader.open(store, file.key(), copy, ReadSizes.LOCAL, memory));
    }

    private ValueReader(ObjectStore store, LooseFile file, DataFileReader reader) {
        this.file = file;
        this.reader = reader;

        long rows = reader.rowCount();
        if (rows != file.rows()) {
            reader.close();
            throw new CorruptDataException("Data file " + store.describe(file.key()) + " has " + rows
                    + " rows instead of " + file.rows() + ". Restore it from a copy.");
        }
    }

    /** The caller closes the vector. */
    FieldVector read(LanceField field, long firstRow, int rowCount) {
        ColumnReader column = columns.computeIfAbsent(field.id(), id -> reader.column(field, file.layout()::columnOf));
        column.expect(firstRow, rowCount);
        return column.read(firstRow, rowCount);
    }

    @Override
    public void close() {
        try (reader) {
            columns.values().forEach(ColumnReader::close);
        }
    }
}
