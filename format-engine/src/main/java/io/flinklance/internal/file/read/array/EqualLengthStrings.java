package io.flinklance.internal.file.read.array;

import io.flinklance.internal.file.read.encoding.Values;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.vector.VariableWidthBuilder;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import java.util.Arrays;

/** Reads strings or binaries that happen to have one length, stored without offsets. */
record EqualLengthStrings(ByteSource bytes, int width) implements Values {
    @Override
    public void appendTo(VectorBuilder builder, long from, int count) {
        long first = Math.multiplyExact(from, width);
        bytes.checkRange(first, (long) count * width);
        builder.requireRoom(count * ((long) width + Integer.BYTES));
        int[] starts = new int[count + 1];
        Arrays.setAll(starts, i -> Math.multiplyExact(i, width));
        builder.as(VariableWidthBuilder.class).append(bytes, first, starts, 0, count);
    }
}
