package io.flinklance.internal.file.write.array;

import com.google.protobuf.ByteString;
import io.flinklance.internal.connector.model.Compression;
import io.flinklance.internal.proto.ArrayProto;
import io.flinklance.internal.proto.ArrayProto.ArrayEncoding;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Builds the messages that tell a reader of version 2.0 how a page is encoded. */
public final class ArrayDescriptions {
    private static final ArrayProto.Nothing NOTHING = ArrayProto.Nothing.getDefaultInstance();

    public static final ArrayEncoding STRUCT =
            ArrayEncoding.newBuilder().setStruct(NOTHING).build();
    static final ArrayEncoding ALL_NULL =
            nullable(ArrayProto.Nullable.newBuilder().setAllNulls(NOTHING));

    private ArrayDescriptions() {}

    static ArrayEncoding flat(int bits, int buffer) {
        return flat(bits, buffer, null);
    }

    static ArrayEncoding flat(int bits, int buffer, @Nullable Compression compression) {
        ArrayProto.Flat.Builder flat =
                ArrayProto.Flat.newBuilder().setBits(bits).setBuffer(buffer(buffer));
        if (compression != null) {
            flat.getCompressionBuilder().setScheme(compression.scheme().name().toLowerCase(Locale.ROOT));
        }
        return ArrayEncoding.newBuilder().setFlat(flat).build();
    }

    static ArrayEncoding noNulls(ArrayEncoding values) {
        return nullable(ArrayProto.Nullable.newBuilder()
                .setNoNulls(ArrayProto.Nullable.NoNulls.newBuilder().setValues(values)));
    }

    static ArrayEncoding someNulls(int validityBuffer, ArrayEncoding values) {
        return nullable(ArrayProto.Nullable.newBuilder()
                .setSomeNulls(ArrayProto.Nullable.SomeNulls.newBuilder()
                        .setValidity(flat(1, validityBuffer))
                        .setValues(values)));
    }

    private static ArrayEncoding nullable(ArrayProto.Nullable.Builder nullable) {
        return ArrayEncoding.newBuilder().setNullable(nullable).build();
    }

    static ArrayEncoding fixedSizeList(int dimension, ArrayEncoding items) {
        return ArrayEncoding.newBuilder()
                .setFixedSizeList(ArrayProto.FixedSizeList.newBuilder()
                        .setDimension(dimension)
                        .setItems(items))
                .build();
    }

    static ArrayEncoding list(long itemCount) {
        return ArrayEncoding.newBuilder()
                .setList(ArrayProto.ListOffsets.newBuilder()
                        .setEnds(noNulls(flat(Long.SIZE, 0)))
                        .setNullShift(itemCount + 1)
                        .setItemCount(itemCount))
                .build();
    }

    static ArrayEncoding binary(int endsBuffer, ArrayEncoding bytes, long nullShift) {
        return ArrayEncoding.newBuilder()
                .setBinary(ArrayProto.Binary.newBuilder()
                        .setEnds(noNulls(flat(Long.SIZE, endsBuffer)))
                        .setBytes(bytes)
                        .setNullShift(nullShift))
                .build();
    }

    static ArrayEncoding fsst(ByteString table, ArrayEncoding binary) {
        return ArrayEncoding.newBuilder()
                .setFsst(ArrayProto.Fsst.newBuilder().setSymbolTable(table).setBinary(binary))
                .build();
    }

    static ArrayEncoding dictionary(ArrayEncoding indices, ArrayEncoding items, int itemCount) {
        return ArrayEncoding.newBuilder()
                .setDictionary(ArrayProto.Dictionary.newBuilder()
                        .setIndices(indices)
                        .setItems(items)
                        .setItemCount(itemCount))
                .build();
    }

    static ArrayEncoding packedStruct(List<ArrayEncoding> fields, int buffer) {
        return ArrayEncoding.newBuilder()
                .setPackedStruct(ArrayProto.PackedStruct.newBuilder()
                        .addAllChildren(fields)
                        .setBuffer(buffer(buffer)))
                .build();
    }

    private static ArrayProto.BufferRef.Builder buffer(int index) {
        return ArrayProto.BufferRef.newBuilder().setIndex(index);
    }
}
