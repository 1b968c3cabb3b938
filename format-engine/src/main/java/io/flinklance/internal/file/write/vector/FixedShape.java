package io.flinklance.internal.file.write.vector;

import java.util.List;

/**
 * Describes what one fixed-width value is made of.
 *
 * @param itemBits the width of the innermost item
 * @param dimensions the sizes of the fixed-size lists around the item, outermost first
 * @param packedBits the widths of the fields when the item is a packed struct, else empty
 */
public record FixedShape(int itemBits, List<Integer> dimensions, List<Integer> packedBits) {
    public static FixedShape scalar(int bits) {
        return new FixedShape(bits, List.of(), List.of());
    }

    public boolean isScalar() {
        return dimensions.isEmpty() && packedBits.isEmpty();
    }

    /** Whether bit-packing and run-length encoding apply. */
    public boolean isWord() {
        return isScalar() && itemBits >= Byte.SIZE && itemBits <= Long.SIZE && Integer.bitCount(itemBits) == 1;
    }

    /** Returns how many items one value has inside the first {@code depth} lists. */
    public long itemsAt(int depth) {
        long items = 1;
        for (int i = 0; i < depth; i++) {
            items *= dimensions.get(i);
        }
        return items;
    }

    public long bits() {
        return itemBits * itemsAt(dimensions.size());
    }
}
