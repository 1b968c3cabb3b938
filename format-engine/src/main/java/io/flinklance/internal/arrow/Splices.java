package io.flinklance.internal.arrow;


/** Ranges of a vector's values, in rising order, and for each the range of a source vector that takes its place. */
public final class Splices {
    int size;
    int[] at;
    int[] removed;
    int[] source;
    int[] from;
    int[] inserted;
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

    /** Replaces one value. There must be room for it, and it must lie after those given so far. */
    public void replace(int index, int sourceNumber, int sourceIndex) {
        add(index, 1, sourceNumber, sourceIndex, 1);
    }

    void add(int index, int removedCount, int sourceNumber, int sourceIndex, int insertedCount) {
        int last = size - 1;
        if (last >= 0
                && at[last] + removed[last] == index
                && source[last] == sourceNumber
                && from[last] + inserted[last] == sourceIndex) {
            removed[last] += removedCount;
            inserted[last] += insertedCount;
        } else {
            at[size] = index;
            removed[size] = removedCount;
            source[size] = sourceNumber;
            from[size] = sourceIndex;
            inserted[size++] = insertedCount;
        }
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
