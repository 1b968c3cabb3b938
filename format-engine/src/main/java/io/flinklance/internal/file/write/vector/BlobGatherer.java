package io.flinklance.internal.file.write.vector;

import io.flinklance.internal.file.write.buffer.FixedShape;
import io.flinklance.internal.file.write.buffer.FixedValues;
import io.flinklance.internal.file.write.buffer.ValueBuffer;
import io.flinklance.internal.file.write.buffer.VectorAccess;
import io.flinklance.internal.file.write.buffer.WriterColumn;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.io.FileOutput;
import java.util.List;
import org.apache.arrow.vector.FieldVector;

/** Writes each blob straight to the file, and keeps its position and size for the page. */
final class BlobGatherer implements Gatherer {
    private final WriterColumn column;
    private final FileOutput file;
    private final FixedValues descriptors =
            new FixedValues(new FixedShape(2 * Long.SIZE, List.of(), List.of(Long.SIZE, Long.SIZE)));

    BlobGatherer(WriterColumn column, FileOutput file) {
        this.column = column;
        this.file = file;
    }

    @Override
    public ValueBuffer values() {
        return descriptors;
    }

    @Override
    public void append(FieldVector vector, int from, int to) {
        for (int row = from; row < to; row++) {
            write(column, vector, row, file, descriptors.data());
            descriptors.endValue();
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
