package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.mutate.LooseFile;
import io.flinklance.internal.table.scan.FragmentReader;
import java.util.List;
import java.util.function.Predicate;
import org.roaringbitmap.IntIterator;
import org.roaringbitmap.RoaringBitmap;

/**
 * One input of a {@link ColumnMerge}: the n-th of the file's {@code rows} goes to the n-th of {@code offsets}. The file
 * has the table's field ids.
 *
 * @param bytesPerRow estimates what a row takes in memory
 */
record MergeLayer(
        LooseFile file, RoaringBitmap rows, RoaringBitmap offsets, long bytesPerRow, Predicate<LanceField> columns) {

    static MergeLayer of(StagedValues values) {
        StagedFile staged = values.staged();
        return new MergeLayer(
                staged.file(),
                values.placement().rows(),
                values.placement().offsets(),
                staged.bytesPerRow(),
                values::fills);
    }

    static MergeLayer ofOverlay(DataFile overlay, RoaringBitmap covered) {
        long count = covered.getLongCardinality();
        return new MergeLayer(
                new LooseFile(overlay.key(), overlay.sizeBytes(), count, overlay.layout()),
                RoaringBitmap.bitmapOfRange(0, count),
                covered,
                Math.max(1, overlay.sizeBytes() / Math.max(1, count)),
                column -> FragmentReader.holds(overlay.layout(), column));
    }

    boolean fills(LanceField column) {
        return columns.test(column);
    }

    /** Returns the same values for a file that has only the covered offsets, which include this layer's. */
    MergeLayer within(RoaringBitmap covered) {
        RoaringBitmap places = new RoaringBitmap();
        IntIterator each = covered.getIntIterator();
        for (int place = 0; each.hasNext(); place++) {
            if (offsets.contains(each.next())) {
                places.add(place);
            }
        }
        return new MergeLayer(file, rows, places, bytesPerRow, columns);
    }

    static RoaringBitmap offsetsOf(List<MergeLayer> layers) {
        return RoaringBitmap.or(layers.stream().map(MergeLayer::offsets).iterator());
    }
}
