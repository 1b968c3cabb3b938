package io.flinklance.internal.file.write.vector;

import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.io.FileOutput;
import java.util.List;
import org.apache.arrow.vector.FieldVector;

/** Writes each blob straight to the file, and keeps its position and size for the page. */
record BlobGatherer(WriterColumn column, FileOutput file, FixedValues values) implements Gatherer {
    BlobGatherer(WriterColumn column, FileOutput file) {
        this(column, file, new FixedValues(new FixedShape(2 * Long.SIZE, List.of(), List.of(Long.SIZE, Long.SIZE))));
    }

    @Override
    public void append(FieldVector vector, int from, int to) {
        for (int row = from; row < to; row++) {
            write(column, vector, row, file, values.data());
            values.endValue();
        }
    }

    /** Writes a blob to the file, and its position and size to the descriptor. */
    static void write(WriterColumn column, FieldVector blobs, int row, FileOutput file, ByteBuilder descriptor) {
        long start = VectorAccess.offset(blobs, row);
        long size = VectorAccess.checkedLength(blobs, row, column);
        descriptor.putUnsigned(size == 0 ? 0 : file.position(), Long.BYTES);
        descriptor.putUnsigned(size, Long.BYTES);
        file.write(blobs.getDataBuffer(), start, size);
    }
}
