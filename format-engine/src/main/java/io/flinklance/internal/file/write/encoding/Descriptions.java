package io.flinklance.internal.file.write.encoding;

import com.google.protobuf.ByteString;
import io.flinklance.internal.connector.model.Compression;
import io.flinklance.internal.file.write.vector.FixedShape;
import io.flinklance.internal.file.write.vector.FixedValues;
import io.flinklance.internal.file.write.vector.ValueBuffer;
import io.flinklance.internal.file.write.vector.VariableValues;
import io.flinklance.internal.proto.LayoutProto;
import io.flinklance.internal.proto.LayoutProto.Encoding;
import io.flinklance.internal.proto.LayoutProto.VariablePackedStruct;
import java.util.List;

/** Builds the messages that tell a reader of version 2.1 or later how values are encoded. */
public final class Descriptions {
    private Descriptions() {}

    public static Encoding flat(long bits) {
        return Encoding.newBuilder()
                .setFlat(LayoutProto.Flat.newBuilder().setBits(bits))
                .build();
    }

    static Encoding variable(int offsetBits) {
        return Encoding.newBuilder()
                .setVariable(LayoutProto.Variable.newBuilder().setOffsets(flat(offsetBits)))
                .build();
    }

    /** Describes values that are stored as they are. */
    public static Encoding plain(ValueBuffer values) {
        if (values instanceof VariableValues variable) {
            return variable(variable.offsetBits());
        }
        FixedValues fixed = (FixedValues) values;
        FixedShape shape = fixed.shape();
        Encoding encoding = flat(shape.itemBits());
        if (!shape.packedBits().isEmpty()) {
            LayoutProto.PackedStruct.Builder struct =
                    LayoutProto.PackedStruct.newBuilder().setValues(encoding);
            shape.packedBits().forEach(struct::addChildBits);
            return Encoding.newBuilder().setPackedStruct(struct).build();
        }
        for (int depth = shape.dimensions().size() - 1; depth >= 0; depth--) {
            encoding = Encoding.newBuilder()
                    .setFixedSizeList(LayoutProto.FixedSizeList.newBuilder()
                            .setDimension(shape.dimensions().get(depth))
                            .setHasValidity(fixed.itemValidity(depth) != null)
                            .setValues(encoding))
                    .build();
        }
        return encoding;
    }

    /** Describes rows of fields one after another, those of variable width behind their lengths. */
    public static Encoding variablePackedStruct(List<ValueBuffer> fields) {
        VariablePackedStruct.Builder struct = VariablePackedStruct.newBuilder();
        for (ValueBuffer field : fields) {
            VariablePackedStruct.Child.Builder child =
                    VariablePackedStruct.Child.newBuilder().setValues(plain(field));
            struct.addChildren(
                    field instanceof VariableValues variable
                            ? child.setLengthBits(variable.offsetBits())
                            : child.setValueBits(((FixedValues) field).shape().bits()));
        }
        return Encoding.newBuilder().setVariablePackedStruct(struct).build();
    }

    static Encoding inlineBitPacking(int bits) {
        return Encoding.newBuilder()
                .setInlineBitpacking(LayoutProto.InlineBitpacking.newBuilder().setUnpackedBits(bits))
                .build();
    }

    public static Encoding outOfLineBitPacking(int bits, int packedBits) {
        return Encoding.newBuilder()
                .setOutOfLineBitpacking(LayoutProto.OutOfLineBitpacking.newBuilder()
                        .setUnpackedBits(bits)
                        .setPacked(flat(packedBits)))
                .build();
    }

    public static Encoding runLength(int bits) {
        return Encoding.newBuilder()
                .setRunLength(
                        LayoutProto.RunLength.newBuilder().setValues(flat(bits)).setLengths(flat(Byte.SIZE)))
                .build();
    }

    static Encoding byteStreamSplit(int bits) {
        return Encoding.newBuilder()
                .setByteStreamSplit(LayoutProto.ByteStreamSplit.newBuilder().setValues(flat(bits)))
                .build();
    }

    public static Encoding fsst(ByteString table, Encoding codes) {
        return Encoding.newBuilder()
                .setFsst(LayoutProto.Fsst.newBuilder().setSymbolTable(table).setValues(codes))
                .build();
    }

    public static Encoding compressed(Compression compression, Encoding values) {
        LayoutProto.Compression.Builder scheme = LayoutProto.Compression.newBuilder()
                .setScheme(LayoutProto.Compression.Scheme.valueOf(
                        compression.scheme().name()));
        if (compression.level() != null) {
            scheme.setLevel(compression.level());
        }
        return Encoding.newBuilder()
                .setGeneral(
                        LayoutProto.General.newBuilder().setCompression(scheme).setValues(values))
                .build();
    }
}
