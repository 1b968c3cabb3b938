package io.flinklance.internal.arrow;

import java.util.Arrays;

/**
 * Ranges of a vector's values, and for each the range of a source vector that takes its place. They must rise, unless the
 * vector {@linkplain VectorPatch#hasFixedLayout has a fixed layout}, where the last one given for a value wins.
 */
public final class Splices {
    int size;
    final int[] at;
    final int[] removed;
    final int[] source;
    final int[] from;
    final int[] inserted;
    /** The vector has this many more values afterwards. */
    int growth;
    /** Whether any range is replaced by one of another length, so that later values move. */
    boolean moves;

    public Splices(int capacity) {
        at = new int[capacity];
        removed = new int[capacity];
        source = new int[capacity];
        from = new int[capacity];
        inserted = new int[capacity];
    }

    /** Forgets all splices, and returns an instance with room for this many, which is this one if it has. */
    public Splices cleared(int capacity) {
        size = 0;
        growth = 0;
        moves = false;
        return capacity <= at.length ? this : new Splices(2 * capacity);
    }

    /** Replaces one value. */
    public void replace(int index, int sourceNumber, int sourceIndex) {
        add(index, 1, sourceNumber, sourceIndex, 1);
    }

    /** Replaces the values at some of the places, each less {@code origin}, by neighbouring ones of a source. */
    public void replaceAll(int[] places, int first, int count, int origin, int sourceNumber, int sourceIndex) {
        for (int i = 0; i < count; i++) {
            at[size + i] = places[first + i] - origin;
            from[size + i] = sourceIndex + i;
        }
        Arrays.fill(removed, size, size + count, 1);
        Arrays.fill(source, size, size + count, sourceNumber);
        Arrays.fill(inserted, size, size + count, 1);
        size += count;
    }

    void add(int index, int removedCount, int sourceNumber, int sourceIndex, int insertedCount) {
        at[size] = index;
        removed[size] = removedCount;
        source[size] = sourceNumber;
        from[size] = sourceIndex;
        inserted[size++] = insertedCount;
        growth = Math.addExact(growth, insertedCount - removedCount);
        moves |= insertedCount != removedCount;
    }

    /** Returns the splices of the items of lists that all have one length. */
    Splices times(int length) {
        Splices items = new Splices(size);
        for (int i = 0; i < size; i++) {
            items.add(at[i] * length, removed[i] * length, source[i], from[i] * length, inserted[i] * length);
        }
        return items;
    }
}
