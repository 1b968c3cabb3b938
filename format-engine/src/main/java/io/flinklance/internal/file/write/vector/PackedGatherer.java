package io.flinklance.internal.file.write.vector;

import io.flinklance.internal.file.write.io.FileOutput;
import io.flinklance.internal.schema.FileVersion;
import java.util.List;
import org.apache.arrow.vector.FieldVector;

/** Lays the fields of a packed struct side by side, one row after another. */
final class PackedGatherer implements Gatherer {
    private static final String NO_NULLS =
            "the fields of a packed struct cannot. Remove lance-encoding:packed from the struct's metadata.";

    private final List<WriterColumn> columns;
    private final List<Gatherer> fields;
    private final ValueBuffer rows;

    PackedGatherer(WriterColumn struct, FileVersion version, FileOutput file) {
        columns = struct.children().stream()
                .map(child -> child.refusingNulls(NO_NULLS))
                .toList();
        fields =
                columns.stream().map(child -> Gatherer.of(child, version, file)).toList();
        boolean fixed = version == FileVersion.V2_0
                || columns.stream()
                        .noneMatch(child ->
                                child.isVariableWidth() || child.field().isFixedSizeList());
        if (fixed) {
            List<Integer> bits =
                    columns.stream().map(child -> (int) child.shape().bits()).toList();
            rows = new FixedValues(new FixedShape(bits.stream().reduce(0, Math::addExact), List.of(), bits));
        } else {
            rows = new VariableValues(
                    Integer.SIZE, fields.stream().map(Gatherer::values).toList());
        }
    }

    @Override
    public ValueBuffer values() {
        return rows;
    }

    @Override
    public void append(FieldVector vector, int from, int to) {
        ValueBuffer[] gathered = new ValueBuffer[fields.size()];
        for (int i = 0; i < gathered.length; i++) {
            FieldVector child = VectorAccess.child(vector, i);
            gathered[i] = fields.get(i).values();
            gathered[i].clear();
            if (VectorAccess.nextNull(child, from, to) < to) {
                columns.get(i).requireNullable();
            }
            fields.get(i).append(child, from, to);
            if (gathered[i] instanceof FixedValues fixed && fixed.hasNullItems()) {
                columns.get(i).item().refusingNulls(NO_NULLS).requireNullable();
            }
        }
        for (int row = 0; row < to - from; row++) {
            for (ValueBuffer field : gathered) {
                int length = field.start(row + 1) - field.start(row);
                if (field instanceof VariableValues variable) {
                    rows.data().putUnsigned(length, variable.offsetBits() / Byte.SIZE);
                }
                rows.data().put(field.data().array(), field.start(row), length);
            }
            rows.endValue();
        }
    }
}
