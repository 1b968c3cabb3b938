package io.flinklance.internal.file.write.layout;

import io.flinklance.internal.file.write.vector.VectorAccess;
import io.flinklance.internal.file.write.vector.WriterColumn;
import java.util.Arrays;
import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;

/**
 * The entries that a range of rows has at one depth of a nested column, one for each value, null or empty list.
 *
 * @param first the lowest row of any entry that has not stopped
 * @param positions each entry's row in the vector at this depth; absent when they count up from {@code first}
 * @param continued how many lists each entry continues; absent outside lists
 * @param codes where each entry stopped, or 0; absent when none has
 */
public record Entries(
        int count, int first, int @Nullable [] positions, byte @Nullable [] continued, byte @Nullable [] codes) {
    public static Entries range(int from, int to) {
        return new Entries(to - from, from, null, null, null);
    }

    int position(int entry) {
        return positions == null ? first + entry : positions[entry];
    }

    int code(int entry) {
        return codes == null ? 0 : codes[entry] & 0xFF;
    }

    /** Stops the entries that are null in the vector. */
    public Entries stopNulls(FieldVector vector, int code, WriterColumn column) {
        int last = count - 1;
        while (last >= 0 && code(last) != 0) {
            last--;
        }
        if (last < 0 || VectorAccess.nextNull(vector, first, position(last) + 1) > position(last)) {
            return this;
        }
        byte[] stopped = codes == null ? new byte[count] : codes.clone();
        for (int entry = 0; entry < count; entry++) {
            if (stopped[entry] == 0 && vector.isNull(position(entry))) {
                column.requireNullable();
                stopped[entry] = (byte) code;
            }
        }
        return new Entries(count, first, positions, continued, stopped);
    }

    /** Replaces each entry of a list vector with its items. An empty list stops there. */
    public Entries enterList(FieldVector list, int listCount, int emptyCode) {
        int total = 0;
        for (int entry = 0; entry < count; entry++) {
            total = Math.addExact(total, code(entry) != 0 ? 1 : Math.max(1, length(list, position(entry))));
        }
        int[] itemPositions = new int[total];
        byte[] itemContinued = new byte[total];
        byte[] itemCodes = new byte[total];
        Arrays.fill(itemContinued, (byte) listCount);
        int lowest = Integer.MAX_VALUE;
        boolean anyStopped = false;
        int at = 0;
        for (int entry = 0; entry < count; entry++) {
            itemContinued[at] = continued == null ? 0 : continued[entry];
            int length = code(entry) != 0 ? 0 : length(list, position(entry));
            if (length == 0) {
                itemCodes[at++] = (byte) (code(entry) != 0 ? code(entry) : emptyCode);
                anyStopped = true;
            } else {
                int start = (int) VectorAccess.offset(list, position(entry));
                lowest = Math.min(lowest, start);
                for (int item = 0; item < length; item++) {
                    itemPositions[at++] = start + item;
                }
            }
        }
        boolean consecutive = !anyStopped && total > 0 && itemPositions[total - 1] == lowest + total - 1;
        return new Entries(
                total, lowest, consecutive ? null : itemPositions, itemContinued, anyStopped ? itemCodes : null);
    }

    private static int length(FieldVector list, int row) {
        return Math.toIntExact(VectorAccess.offset(list, row + 1) - VectorAccess.offset(list, row));
    }

    /** Replaces each entry of a fixed-size list, which lies in no other list, with its items. */
    public Entries enterFixedList(int size) {
        byte[] itemCodes = null;
        if (codes != null) {
            itemCodes = new byte[count * size];
            for (int entry = 0; entry < count; entry++) {
                Arrays.fill(itemCodes, entry * size, (entry + 1) * size, codes[entry]);
            }
        }
        return new Entries(count * size, first * size, null, null, itemCodes);
    }
}
