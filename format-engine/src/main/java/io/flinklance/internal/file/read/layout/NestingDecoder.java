package io.flinklance.internal.file.read.layout;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.file.read.vector.Bits;
import io.flinklance.internal.file.read.vector.ListBuilder;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import io.flinklance.internal.proto.LayoutProto.Layer;
import java.util.List;

/**
 * Turns one page's levels into the nulls and list offsets of a leaf and its parents.
 *
 * <p>Definition level 0 is a value. Going outwards, each layer takes the next levels for what it can be: null, and then
 * empty. An entry has a slot in a layer unless it ends at a list further out, or continues a list at or inside that layer.
 */
final class NestingDecoder {
    /**
     * @param startsAt the lowest repetition level that starts a new slot here
     * @param innerLevels the highest definition level that belongs to the layers inside
     * @param emptyLevel the level of an empty list, or 0
     * @param slotLevels the highest definition level that has a slot here
     * @param stride how many slots in the levels make one in the builder
     */
    private record LayerLevels(
            VectorBuilder builder, int startsAt, int innerLevels, int emptyLevel, int slotLevels, int stride) {}

    private final LayerLevels[] written;
    private final int rowLevel;
    private final int highestLevel;

    /** Each layer above a fixed-size list counts here the slots that it has passed since it last took one. */
    private final int[] phases;

    NestingDecoder(LeafPath path, List<Layer> layers, int[] phases) {
        check(layers.size() == path.builders().size(), "its nesting differs from its type");
        this.phases = phases;
        int[] levelsInside = new int[layers.size() + 1];
        for (int i = 0; i < layers.size(); i++) {
            check(
                    isList(layers.get(i)) == path.builders().get(i) instanceof ListBuilder,
                    "its nesting differs from its type");
            levelsInside[i + 1] = levelsInside[i] + levelCount(layers.get(i));
        }
        this.highestLevel = levelsInside[layers.size()];
        this.written = new LayerLevels[path.written()];
        int lists = 0;
        for (int i = 0; i < layers.size(); i++) {
            Layer layer = layers.get(i);
            lists += isList(layer) ? 1 : 0;
            int enclosingList = i + 1;
            while (enclosingList < layers.size() && !isList(layers.get(enclosingList))) {
                enclosingList++;
            }
            boolean emptyable = layer == Layer.EMPTYABLE_LIST || layer == Layer.NULLABLE_EMPTYABLE_LIST;
            if (i < written.length) {
                written[i] = new LayerLevels(
                        path.builders().get(i),
                        lists,
                        levelsInside[i],
                        emptyable ? levelsInside[i + 1] : 0,
                        levelsInside[enclosingList],
                        path.rowsPerSlot(i));
            }
        }
        this.rowLevel = lists;
    }

    private static boolean isList(Layer layer) {
        return layer != Layer.VALID_ITEM && layer != Layer.NULLABLE_ITEM;
    }

    private static int levelCount(Layer layer) {
        return switch (layer) {
            case VALID_ITEM, VALID_LIST -> 0;
            case NULLABLE_ITEM, NULLABLE_LIST, EMPTYABLE_LIST -> 1;
            case NULLABLE_EMPTYABLE_LIST -> 2;
            case LAYER_UNSET, UNRECOGNIZED -> throw Damage.unknown("kind of nesting");
        };
    }

    VectorBuilder leaf() {
        return written[0].builder();
    }

    /** Returns the repetition level that starts a row; 0 without lists. */
    int rowLevel() {
        return rowLevel;
    }

    int highestLevel() {
        return highestLevel;
    }

    /** Returns the highest definition level that takes a place among the values. */
    int highestWithValue() {
        return written[0].slotLevels();
    }

    /** Applies a range of levels and returns how many values the caller must then append to the leaf. */
    int apply(DecodedLevels levels, int from, int to) {
        applyToParents(levels, from, to);
        return markNulls(0, levels, from, to);
    }

    void applyToParents(DecodedLevels levels, int from, int to) {
        for (int i = 1; i < written.length; i++) {
            LayerLevels target = written[i];
            if (target.builder() instanceof ListBuilder lists) {
                openLists(target, lists, levels, from, to);
            } else {
                target.builder().advance(markNulls(i, levels, from, to));
            }
        }
    }

    private static void openLists(LayerLevels target, ListBuilder lists, DecodedLevels levels, int from, int to) {
        int items = 0;
        for (int i = from; i < to; i++) {
            int repetition = levels.repetitionAt(i);
            int definition = levels.definitionAt(i);
            boolean hasItem = definition <= target.innerLevels();
            if (repetition >= target.startsAt() && definition <= target.slotLevels()) {
                lists.addItems(items);
                items = 0;
                lists.open(hasItem || definition == target.emptyLevel());
            }
            items += hasItem && repetition >= target.startsAt() - 1 ? 1 : 0;
        }
        lists.addItems(items);
    }

    /** Marks the nulls among the slots that follow the builder's last, and returns the number of slots. */
    private int markNulls(int layer, DecodedLevels levels, int from, int to) {
        LayerLevels target = written[layer];
        Bits nulls = target.builder().nulls();
        int start = target.builder().count();
        if (target.startsAt() == 0 && target.slotLevels() == highestLevel && target.stride() == 1) {
            if (levels.definition().length() > 0 && target.innerLevels() < highestLevel) {
                markAbove(target.innerLevels(), levels.definition(), from, to - from, nulls, start);
            }
            return to - from;
        }
        int slots = 0;
        for (int i = from; i < to; i++) {
            int definition = levels.definitionAt(i);
            if (definition <= target.slotLevels()
                    && levels.repetitionAt(i) >= target.startsAt()
                    && takes(layer, target.stride())) {
                if (definition > target.innerLevels()) {
                    nulls.set(start + slots);
                }
                slots++;
            }
        }
        return slots;
    }

    private boolean takes(int layer, int stride) {
        if (stride == 1) {
            return true;
        }
        int phase = phases[layer];
        phases[layer] = phase + 1 == stride ? 0 : phase + 1;
        return phase == 0;
    }

    /** Compares four levels at once: an addition carries those above the limit into their top bit. */
    private static void markAbove(int limit, Slice levels, int from, int count, Bits nulls, int start) {
        long lanes = 0x0001000100010001L;
        long carry = (0x7FFF - limit) * lanes;
        long gatherLanes = 0x0001000200040008L;
        byte[] bytes = levels.array();
        int at = levels.offset() + from * Short.BYTES;
        int done = 0;
        for (; count - done >= Long.SIZE; done += Long.SIZE) {
            long word = 0;
            for (int i = 0; i < Long.SIZE; i += 4) {
                long above = ((LittleEndian.getLong(bytes, at + (done + i) * Short.BYTES) + carry) >>> 15) & lanes;
                word |= ((above * gatherLanes) >>> 48) << i;
            }
            nulls.or(start + done, word);
        }
        for (; done < count; done++) {
            if (LittleEndian.getU16(bytes, at + done * Short.BYTES) > limit) {
                nulls.set(start + done);
            }
        }
    }
}
