package io.flinklance.internal.file.write.encoding;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.vector.FixedValues;
import io.flinklance.internal.file.write.vector.ValueBuffer;
import io.flinklance.internal.file.write.vector.VariableValues;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Holds the distinct values of a page, and for each of its values the index of the equal one. */
public final class PageDictionary {
    private static final long MIX = 0x9E3779B97F4A7C15L;

    /** A page whose first values are nearly all distinct is given up on. */
    private static final int PROBE_VALUES = 4096;

    private static final int PROBE_MAX_DISTINCT = PROBE_VALUES - PROBE_VALUES / 32;

    private final ValueBuffer items;
    private final FixedValues indices;
    private long[] hashes = new long[16];
    private int[] slots = new int[64];

    /** Starts with no items, for values of the same kind as the given ones. */
    public PageDictionary(ValueBuffer like, FixedValues indices) {
        this(indices, like.slice(0, 0));
    }

    private PageDictionary(FixedValues indices, ValueBuffer items) {
        this.items = items;
        this.indices = indices;
    }

    /** Returns a dictionary of the same items with other indices, which may only be encoded. */
    public PageDictionary over(FixedValues someIndices) {
        return new PageDictionary(someIndices, items);
    }

    public ValueBuffer items() {
        return items;
    }

    public FixedValues indices() {
        return indices;
    }

    /**
     * Indexes values, after any that came before. A null repeats the index before it, which lengthens runs.
     *
     * @param optional whether to give up as soon as the values look mostly distinct
     * @return false if the items would pass either limit
     */
    public boolean build(
            ValueBuffer values, boolean @Nullable [] nulls, int maxItems, long maxBytes, boolean optional) {
        byte[] data = values.data().array();
        int width = indices.width();
        int count = values.count();
        int first = indices.count();
        indices.data().extend((long) count * width);
        indices.added(count);
        byte[] target = indices.data().array();
        int index = 0;
        int end = 0;
        for (int i = 0; i < count; i++) {
            int start = end;
            end = values.start(i + 1);
            if (nulls == null || !nulls[i]) {
                long hash = hash(data, start, end - start);
                index = find(hash, data, start, end - start);
                if (index < 0) {
                    index = add(hash, data, start, end - start);
                    boolean hopeless = optional && index >= PROBE_MAX_DISTINCT && i < PROBE_VALUES;
                    if (hopeless || index >= maxItems || items.data().size() > maxBytes) {
                        return false;
                    }
                }
            }
            LittleEndian.setLong(target, (first + i) * width, index);
        }
        return true;
    }

    /** Gives the nulls an index of their own, and adds to the index of every other value. */
    public void renumber(boolean @Nullable [] nulls, int nullIndex, int added) {
        byte[] data = indices.data().array();
        long mask = BitPacker.lowBits(indices.shape().itemBits());
        for (int i = 0; i < indices.count(); i++) {
            long word = LittleEndian.getLong(data, indices.start(i));
            long index = nulls != null && nulls[i] ? nullIndex : (word & mask) + added;
            LittleEndian.setLong(data, indices.start(i), (word & ~mask) | index);
        }
    }

    /** Distinct values of one length up to eight bytes get distinct hashes. */
    private static long hash(byte[] data, int from, int length) {
        long hash = length * MIX;
        int at = 0;
        for (; length - at > Long.BYTES; at += Long.BYTES) {
            hash = Long.rotateLeft((hash ^ LittleEndian.getLong(data, from + at)) * MIX, 29);
        }
        long word = hash ^ (LittleEndian.getLong(data, from + at) & BitPacker.lowBits((length - at) * Byte.SIZE));
        return (word ^ (word >>> 32)) * MIX;
    }

    private int find(long hash, byte[] data, int from, int length) {
        int mask = slots.length - 1;
        for (int slot = firstSlot(hash); slots[slot] != 0; slot = (slot + 1) & mask) {
            int index = slots[slot] - 1;
            if (hashes[index] == hash) {
                int start = items.start(index);
                int end = items.start(index + 1);
                if (length <= Long.BYTES
                        ? end - start == length
                        : Arrays.equals(data, from, from + length, items.data().array(), start, end)) {
                    return index;
                }
            }
        }
        return -1;
    }

    private int add(long hash, byte[] data, int from, int length) {
        int index = items.count();
        if (index == hashes.length) {
            hashes = Arrays.copyOf(hashes, 4 * index);
            slots = new int[4 * hashes.length];
            for (int i = 0; i < index; i++) {
                place(i);
            }
        }
        items.append(data, from, length);
        hashes[index] = hash;
        place(index);
        return index;
    }

    private void place(int index) {
        int slot = firstSlot(hashes[index]);
        while (slots[slot] != 0) {
            slot = (slot + 1) & (slots.length - 1);
        }
        slots[slot] = index + 1;
    }

    private int firstSlot(long hash) {
        return (int) (hash >>> Long.numberOfLeadingZeros(slots.length - 1L));
    }

    /** Returns the items as one buffer: as they are if fixed, else after a header and their offsets. */
    public ByteBuilder itemBlock() {
        if (!(items instanceof VariableValues variable)) {
            return items.data();
        }
        int width = variable.offsetBits() / Byte.SIZE;
        ByteBuilder block = new ByteBuilder();
        block.putUnsigned(variable.offsetBits(), width);
        block.putUnsigned((items.count() + 3L) * width, width);
        for (int i = 0; i <= items.count(); i++) {
            block.putUnsigned(items.start(i), width);
        }
        block.put(items.data().array(), 0, items.data().size());
        return block;
    }
}
