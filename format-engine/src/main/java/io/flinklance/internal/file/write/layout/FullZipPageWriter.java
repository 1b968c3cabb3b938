package io.flinklance.internal.file.write.layout;

import io.flinklance.internal.file.write.encoding.Descriptions;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.io.EncodedPage;
import io.flinklance.internal.file.write.vector.FixedValues;
import io.flinklance.internal.file.write.vector.ValueBuffer;
import io.flinklance.internal.file.write.vector.VariableValues;
import io.flinklance.internal.proto.LayoutProto.Encoding;
import io.flinklance.internal.proto.LayoutProto.FullZipLayout;
import io.flinklance.internal.proto.LayoutProto.PageLayout;
import java.util.List;

/** Lays a page out one value after another, each behind its levels, so that a row is one read. */
final class FullZipPageWriter {
    private FullZipPageWriter() {}

    /** Lance reads only whole bytes in this layout. */
    static boolean supports(ValueBuffer values) {
        return !(values instanceof FixedValues fixed)
                || fixed.shape().itemBits() != 1
                || (fixed.shape().bits() % Byte.SIZE == 0 && !fixed.hasNullItems());
    }

    static EncodedPage encode(Levels levels, FixedValues values, ByteBuilder scratch) {
        long bits = values.shape().bits();
        for (int depth = 0; depth < values.shape().dimensions().size(); depth++) {
            bits += values.itemValidity(depth) == null ? 0 : (values.shape().itemsAt(depth + 1) + 7) / 8 * 8;
        }
        PageLayout layout = fixedLayout(levels, values.count(), bits, Descriptions.plain(values));
        if (controlWidth(levels) == 0 && !values.hasNullItems()) {
            return new EncodedPage(layout, List.of(values.data()));
        }
        ByteBuilder rowStarts = zip(levels, scratch, (slot, isNull) -> {
            for (int depth = 0; depth < values.shape().dimensions().size(); depth++) {
                values.copyItemValidityTo(scratch, depth, slot, 1);
            }
            scratch.put(values.data().array(), values.start(slot), values.width());
        });
        return new EncodedPage(layout, levels.repetition() == null ? List.of(scratch) : List.of(scratch, rowStarts));
    }

    static EncodedPage encode(Levels levels, VariableValues values, Encoding description, ByteBuilder scratch) {
        ByteBuilder rowStarts = zip(levels, scratch, (slot, isNull) -> {
            if (!isNull) {
                int length = values.start(slot + 1) - values.start(slot);
                scratch.putUnsigned(length, values.offsetBits() / Byte.SIZE);
                scratch.put(values.data().array(), values.start(slot), length);
            }
        });
        FullZipLayout.Builder layout =
                layout(levels, values.count(), description).setLengthBits(values.offsetBits());
        return new EncodedPage(PageLayout.newBuilder().setFullZip(layout).build(), List.of(scratch, rowStarts));
    }

    static PageLayout fixedLayout(Levels levels, int slots, long bits, Encoding description) {
        FullZipLayout.Builder layout = layout(levels, slots, description).setValueBits((int) bits);
        return PageLayout.newBuilder().setFullZip(layout).build();
    }

    private static FullZipLayout.Builder layout(Levels levels, int slots, Encoding description) {
        return FullZipLayout.newBuilder()
                .setRepetitionBits(Levels.bitsFor(levels.maxRepetition()))
                .setDefinitionBits(Levels.bitsFor(levels.maxDefinition()))
                .setLevelCount(levels.count())
                .setValueCount(slots)
                .setValues(description)
                .addAllLayers(levels.layers());
    }

    private static int controlWidth(Levels levels) {
        return (Levels.bitsFor(levels.maxRepetition()) + Levels.bitsFor(levels.maxDefinition()) + 7) / 8;
    }

    private interface SlotWriter {
        void write(int slot, boolean isNull);
    }

    /** Writes every entry and returns the index of where the rows start. */
    private static ByteBuilder zip(Levels levels, ByteBuilder out, SlotWriter slots) {
        out.clear();
        int controlWidth = controlWidth(levels);
        int definitionBits = Levels.bitsFor(levels.maxDefinition());
        int[] starts = new int[levels.rows() + 1];
        for (int entry = 0, row = 0, slot = 0; entry < levels.count(); entry++) {
            if (levels.startsRow(entry)) {
                starts[row++] = out.size();
            }
            if (controlWidth > 0) {
                out.putUnsigned(
                        ((long) levels.repetitionAt(entry) << definitionBits) | levels.definitionAt(entry),
                        controlWidth);
            }
            if (levels.hasSlot(entry)) {
                slots.write(slot++, levels.definitionAt(entry) != 0);
            }
        }
        starts[levels.rows()] = out.size();
        int width = out.size() < 1 << 8 ? 1 : out.size() < 1 << 16 ? Short.BYTES : Integer.BYTES;
        ByteBuilder index = new ByteBuilder();
        for (int start : starts) {
            index.putUnsigned(start, width);
        }
        return index;
    }
}
