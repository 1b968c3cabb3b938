package io.flinklance.internal.file.write.layout;

import com.google.protobuf.ByteString;
import io.flinklance.internal.file.write.io.Bitmaps;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.io.EncodedPage;
import io.flinklance.internal.file.write.vector.FixedValues;
import io.flinklance.internal.file.write.vector.ValueBuffer;
import io.flinklance.internal.file.write.vector.VariableValues;
import io.flinklance.internal.proto.LayoutProto.ConstantLayout;
import io.flinklance.internal.proto.LayoutProto.Encoding;
import io.flinklance.internal.proto.LayoutProto.Layer;
import io.flinklance.internal.proto.LayoutProto.PageLayout;
import io.flinklance.internal.schema.FileVersion;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes pages that store no value, because all are null, or just one, because all are equal. */
final class ConstantPageWriter {
    private static final int MAX_INLINE_BYTES = 32;

    static final PageLayout ALL_NULL = wrap(ConstantLayout.newBuilder().addLayers(Layer.NULLABLE_ITEM));

    private ConstantPageWriter() {}

    /** Writes a page that is nothing but levels. */
    static EncodedPage ofNulls(Levels levels, FileVersion version) {
        if (levels.layers().size() == 1) {
            return new EncodedPage(ALL_NULL, List.of());
        }
        ConstantLayout.Builder layout = ConstantLayout.newBuilder().addAllLayers(levels.layers());
        boolean compressed = version == FileVersion.V2_2;
        ByteBuilder repetition = new ByteBuilder();
        ByteBuilder definition = new ByteBuilder();
        if (levels.repetition() != null) {
            Encoding form = write(levels.repetition(), levels.count(), levels.maxRepetition(), version, repetition);
            if (compressed) {
                layout.setRepetition(form).setRepetitionCount(levels.count());
            }
        }
        if (levels.definition() != null) {
            Encoding form = write(levels.definition(), levels.count(), levels.maxDefinition(), version, definition);
            if (compressed) {
                layout.setDefinition(form).setDefinitionCount(levels.count());
            }
        }
        return new EncodedPage(wrap(layout), List.of(repetition, definition));
    }

    private static Encoding write(byte[] levels, int count, int max, FileVersion version, ByteBuilder out) {
        LevelCodec codec = version == FileVersion.V2_2
                ? LevelCodec.choose(levels, count, max, 1, version)
                : LevelCodec.flat(levels);
        codec.write(0, count, out);
        return codec.description();
    }

    /**
     * Writes a page of one repeated value, or null if the values differ. A page with levels is left to the
     * mini-block layout, because this one stores them uncompressed.
     */
    static @Nullable EncodedPage ofRepeatedValue(Levels levels, ValueBuffer values) {
        if (levels.repetition() != null || levels.definition() != null || !allEqual(values)) {
            return null;
        }
        ConstantLayout.Builder layout = ConstantLayout.newBuilder().addAllLayers(levels.layers());
        ByteBuilder value = values.slice(0, 1).data();
        if (values instanceof FixedValues && value.size() <= MAX_INLINE_BYTES) {
            return new EncodedPage(wrap(layout.setInlineValue(ByteString.copyFrom(value.asBuffer()))), List.of());
        }
        // A constant is the number of Arrow buffers of a one-row vector, their sizes, and then the buffers.
        ByteBuilder scalar = new ByteBuilder();
        if (values instanceof VariableValues variable) {
            int width = variable.offsetBits() / Byte.SIZE;
            scalar.putUnsigned(2, Integer.BYTES);
            scalar.putUnsigned(2L * width, Integer.BYTES);
            scalar.putUnsigned(value.size(), Integer.BYTES);
            scalar.putUnsigned(0, width);
            scalar.putUnsigned(value.size(), width);
        } else {
            scalar.putUnsigned(1, Integer.BYTES);
            scalar.putUnsigned(value.size(), Integer.BYTES);
        }
        scalar.put(value.array(), 0, value.size());
        return new EncodedPage(wrap(layout), List.of(scalar));
    }

    private static boolean allEqual(ValueBuffer values) {
        byte[] data = values.data().array();
        if (values instanceof FixedValues fixed && !fixed.shape().isScalar()) {
            return false;
        }
        if (values instanceof FixedValues fixed && fixed.shape().itemBits() == 1) {
            ByteBuilder expected = new ByteBuilder();
            Bitmaps.appendRepeated(expected, 0, (data[0] & 1) != 0, values.count());
            return expected.asBuffer().equals(values.data().asBuffer());
        }
        int length = values.start(1);
        int size = values.data().size();
        if (size != (long) length * values.count() || !Arrays.equals(data, 0, size - length, data, length, size)) {
            return false;
        }
        return !(values instanceof VariableValues variable) || variable.maxLength() == length;
    }

    private static PageLayout wrap(ConstantLayout.Builder layout) {
        return PageLayout.newBuilder().setConstant(layout).build();
    }
}
