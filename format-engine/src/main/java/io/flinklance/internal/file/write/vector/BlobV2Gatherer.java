package io.flinklance.internal.file.write.vector;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.io.FileOutput;
import io.flinklance.internal.schema.LanceField;
import java.util.List;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;

/** Describes lance.blob.v2 values. Bytes go inside the data file; a URI stays a reference. */
final class BlobV2Gatherer implements Gatherer {
    private static final int INSIDE_THE_FILE = 0;
    private static final int EXTERNAL = 3;

    /** A descriptor is a kind, a position, a size, the id of a side file, and a URI. */
    private static final List<ValueBuffer> DESCRIPTOR = List.of(
            new FixedValues(FixedShape.scalar(Byte.SIZE)),
            new FixedValues(FixedShape.scalar(Long.SIZE)),
            new FixedValues(FixedShape.scalar(Long.SIZE)),
            new FixedValues(FixedShape.scalar(Integer.SIZE)),
            new VariableValues(Integer.SIZE));

    private final WriterColumn column;
    private final FileOutput file;
    private final List<String> names;
    private final VariableValues descriptors = new VariableValues(Integer.SIZE, DESCRIPTOR);

    BlobV2Gatherer(WriterColumn column, FileOutput file) {
        this.column = column;
        this.file = file;
        this.names = column.field().children().stream().map(LanceField::name).toList();
    }

    @Override
    public ValueBuffer values() {
        return descriptors;
    }

    @Override
    public void append(FieldVector vector, int from, int to) {
        ByteBuilder out = descriptors.data();
        for (int row = from; row < to; row++) {
            FieldVector data = present(vector, "data", row);
            FieldVector uri = present(vector, "uri", row);
            if (data != null && uri == null) {
                out.putByte(INSIDE_THE_FILE);
                BlobGatherer.write(column, data, row, file, out);
                out.repeat(0, 2 * Integer.BYTES);
            } else if (data == null && uri != null) {
                out.putByte(EXTERNAL);
                out.putUnsigned(number(vector, "position", row), Long.BYTES);
                out.putUnsigned(number(vector, "size", row), Long.BYTES);
                out.putUnsigned(0, Integer.BYTES);
                int length = VectorAccess.checkedLength(uri, row, column);
                out.putUnsigned(length, Integer.BYTES);
                out.put(uri.getDataBuffer(), VectorAccess.offset(uri, row), length);
            } else {
                throw new SchemaMismatchException("A blob in column '" + column.path()
                        + "' must have either 'data' or 'uri'. For no blob, make the struct null.");
            }
            descriptors.endValue();
        }
    }

    private @Nullable FieldVector present(FieldVector struct, String name, int row) {
        int index = names.indexOf(name);
        return index < 0 || VectorAccess.child(struct, index).isNull(row) ? null : VectorAccess.child(struct, index);
    }

    private long number(FieldVector struct, String name, int row) {
        return present(struct, name, row) instanceof BaseIntVector numbers ? numbers.getValueAsLong(row) : 0;
    }
}
