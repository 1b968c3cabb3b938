package io.flinklance.internal.table;

import io.flinklance.CorruptDataException;
import io.flinklance.internal.table.manifest.BasePath;
import io.flinklance.internal.table.manifest.DeletionFile;
import io.flinklance.internal.table.manifest.Fragment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/** Reads and writes deletion vectors: the physical offsets of a fragment's deleted rows. */
public final class Deletions {
    private Deletions() {}

    /** The result is empty for a fragment without a deletion file. The caller owns the bitmap. */
    public static RoaringBitmap read(TableContext table, List<BasePath> bases, Fragment fragment) {
        DeletionFile file = fragment.deletion();
        if (file == null) {
            return new RoaringBitmap();
        }
        TableContext.Stored stored = table.locate(bases, fragment.id(), file);
        return decode(
                stored.store().get(stored.key()),
                file,
                fragment.physicalRows(),
                stored.store().describe(stored.key()));
    }

    /** Names {@code source} in every failure. */
    public static RoaringBitmap decode(byte[] bytes, DeletionFile file, long physicalRows, String source) {
        try {
            RoaringBitmap offsets = new RoaringBitmap();
            if (file.bitmap()) {
                offsets.deserialize(ByteBuffer.wrap(bytes));
            } else {
                offsets.add(ArrowDeletionFile.offsets(bytes, physicalRows));
            }
            check(offsets, file.deletedRows(), physicalRows);
            return offsets;
        } catch (IOException | RuntimeException e) {
            // Neither FlatBuffers nor Roaring validates: damage surfaces as any unchecked exception.
            throw new CorruptDataException(
                    "Deletion file " + source + " is damaged: " + e + ". Restore it from a copy.", e);
        }
    }

    /** Encodes the offsets as a portable Roaring bitmap, which Lance reads at any size. */
    public static byte[] encode(RoaringBitmap offsets) {
        RoaringBitmap compact = offsets.clone();
        compact.runOptimize();
        ByteBuffer bytes = ByteBuffer.allocate(compact.serializedSizeInBytes());
        compact.serialize(bytes);
        return bytes.array();
    }

    private static void check(RoaringBitmap offsets, long expected, long physicalRows) throws IOException {
        long count = 0;
        long previous = -1;
        for (org.roaringbitmap.IntIterator each = offsets.getIntIterator(); each.hasNext(); count++) {
            long offset = Integer.toUnsignedLong(each.next());
            if (offset <= previous || offset >= physicalRows) {
                throw new IOException("offset " + offset + " is out of order or past " + physicalRows + " rows");
            }
            previous = offset;
        }
        if (count != expected || count != offsets.getLongCardinality()) {
            throw new IOException("it lists " + count + " rows, and the manifest says " + expected);
        }
    }
}
