package io.flinklance.internal.file.read.array;

import io.flinklance.internal.file.read.encoding.Fsst;
import io.flinklance.internal.file.read.encoding.Values;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.file.read.vector.VariableWidthBuilder;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads strings or binaries as their ends and their bytes, which may be FSST codes. */
record StoredStrings(
        EndOffsets ends, ByteSource bytes, @Nullable Fsst fsst) implements Values {
    private static final int PIECE_BYTES = 128 << 10;

    @Override
    public void appendTo(VectorBuilder builder, long from, int count) {
        builder.requireRoom((long) count * Integer.BYTES);
        EndOffsets.RowBounds rows = ends.read(from, count);
        builder.nulls().setWhere(builder.count(), false, rows.validity(), 0, count);
        if (fsst == null) {
            builder.as(VariableWidthBuilder.class).append(bytes, rows.first(), rows.starts(), 0, count);
        } else {
            expandInPieces(fsst, rows, count, builder);
        }
    }

    private void expandInPieces(Fsst symbols, EndOffsets.RowBounds rows, int count, VectorBuilder builder) {
        int[] starts = rows.starts();
        for (int row = 0; row < count; ) {
            int first = starts[row];
            int end = row + 1;
            while (end < count && starts[end + 1] - first <= PIECE_BYTES) {
                end++;
            }
            int[] pieceStarts = Arrays.copyOfRange(starts, row, end + 1);
            Arrays.setAll(pieceStarts, i -> pieceStarts[i] - first);
            builder.requireRoom(starts[end] - first);
            Slice codes = bytes.slice(rows.first() + first, starts[end] - first);
            symbols.expand(new Values.Variable(codes, pieceStarts, end - row)).appendTo(builder, 0, end - row);
            row = end;
        }
    }

    /** Brings a range into memory, where it stays until the next call. */
    Values inMemory(long from, int count) {
        EndOffsets.RowBounds rows = ends.read(from, count);
        Values.Variable stored =
                new Values.Variable(bytes.slice(rows.first(), rows.starts()[count]), rows.starts(), count);
        return new Values.Masked(rows.validity(), fsst == null ? stored : fsst.expand(stored));
    }
}
