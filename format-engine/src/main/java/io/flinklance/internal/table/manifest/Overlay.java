package io.flinklance.internal.table.manifest;

import io.flinklance.CorruptDataException;
import io.flinklance.internal.schema.OpaqueBytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Makes a data file the holder of only some rows of its fragment: its n-th row is the value at the n-th covered offset.
 *
 * @param level its place above the column's whole file, from 1. A higher overlay wins over a lower one, and a new one
 *     takes the place of those at its level and above.
 * @param coverage the covered offsets, as a portable Roaring bitmap
 */
public record Overlay(int level, OpaqueBytes coverage) {
    /** A column of a fragment gets at most this many overlays. */
    public static final int MAX_LEVEL = 4;

    /** A column's overlays together cover at most one row in this many, which bounds what they add to a scan. No reader depends on that. */
    public static final int SPARSENESS = 48;

    public static boolean isSparse(long coveredRows, long physicalRows) {
        return coveredRows * SPARSENESS <= physicalRows;
    }

    public static Overlay of(int level, RoaringBitmap offsets) {
        RoaringBitmap compact = offsets.clone();
        compact.runOptimize();
        ByteBuffer bytes = ByteBuffer.allocate(compact.serializedSizeInBytes());
        compact.serialize(bytes);
        return new Overlay(level, OpaqueBytes.wrap(bytes.array()));
    }

    /** Returns {@link #sortedOffsets} as a new bitmap. */
    public RoaringBitmap offsets(String file, long physicalRows) {
        return RoaringBitmap.bitmapOf(sortedOffsets(file, physicalRows));
    }

    /**
     * Returns the covered offsets, rising.
     *
     * @param file names the overlay's file in an error
     * @throws CorruptDataException unless they are a sound bitmap of rows that the fragment has
     */
    public int[] sortedOffsets(String file, long physicalRows) {
        int[] offsets;
        try {
            offsets = decode(physicalRows);
        } catch (IOException | RuntimeException e) {
            throw damaged(file, "is cut short or is no bitmap of the fragment's rows", e);
        }
        int last = offsets.length == 0 ? -1 : offsets[offsets.length - 1];
        if (last >= physicalRows) {
            throw damaged(file, "has the offset " + last + ", but the fragment has " + physicalRows + " rows", null);
        }
        return offsets;
    }

    /** The library believes the order and the counts that it reads, so its bitmap is good only for listing. */
    private int[] decode(long physicalRows) throws IOException {
        RoaringBitmap stored = new RoaringBitmap();
        stored.deserialize(coverage.asBuffer());
        if (stored.getLongCardinality() > physicalRows) {
            throw new IOException("there are more offsets than rows");
        }
        int[] offsets = stored.toArray();
        int last = -1;
        for (int offset : offsets) {
            if (offset <= last) {
                throw new IOException("the offsets do not rise");
            }
            last = offset;
        }
        return offsets;
    }

    private static CorruptDataException damaged(String file, String what, @Nullable Exception cause) {
        return new CorruptDataException(
                "Cannot read overlay file " + file + ": the list of the rows that it covers " + what
                        + ". Restore the table's metadata from a copy, or read a version of the table without the file.",
                cause);
    }
}
