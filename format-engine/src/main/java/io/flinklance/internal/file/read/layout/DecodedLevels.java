package io.flinklance.internal.file.read.layout;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.read.encoding.Values;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.Slice;

/** Repetition and definition levels, 16 bits each. Either kind may be absent, and then reads as 0. */
record DecodedLevels(Slice repetition, Slice definition, int count) {
    static DecodedLevels none(int count) {
        return new DecodedLevels(Slice.EMPTY, Slice.EMPTY, count);
    }

    /** Returns the levels that a decoder produced. */
    static Slice bytesOf(Values decoded, int count) {
        if (decoded instanceof Values.Fixed fixed && fixed.bits() == Short.SIZE) {
            return fixed.data().slice(0, (long) count * Short.BYTES);
        }
        throw Damage.of("levels are not 16-bit numbers");
    }

    int repetitionAt(int index) {
        return at(repetition, index);
    }

    int definitionAt(int index) {
        return at(definition, index);
    }

    private static int at(Slice levels, int index) {
        return levels.length() == 0 ? 0 : LittleEndian.getU16(levels.array(), levels.offset() + index * Short.BYTES);
    }

    /** Passes over so many row starts, and returns the level that starts the next row, or the end. */
    int skipRows(int from, long rows, int rowLevel) {
        long left = rows;
        for (int i = from; i < count; i++) {
            if (repetitionAt(i) == rowLevel && left-- == 0) {
                return i;
            }
        }
        return count;
    }

    /** Counts the levels before {@code end} that have a value slot. */
    int countValues(int end, int highestWithValue) {
        int values = 0;
        for (int i = 0; i < end; i++) {
            values += definitionAt(i) <= highestWithValue ? 1 : 0;
        }
        return values;
    }
}
