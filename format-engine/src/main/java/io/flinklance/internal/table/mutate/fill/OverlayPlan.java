package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Overlay;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.roaringbitmap.RoaringBitmap;

/**
 * The next overlay of some columns of a fragment.
 *
 * <p>New values go on top while there is a level left. Then they are merged with the upper overlays, and an overlay with
 * j levels above it takes those in once they have about its size to the power of j / (j + 1), counted in fills. With
 * four levels, the times that a cell is written thus grow with the fourth root of the number of fills.
 *
 * @param layers the overlays whose place it takes and then the new values, with offsets that count the covered rows
 */
record OverlayPlan(int level, RoaringBitmap covered, List<MergeLayer> layers) {
    /** This wrote the fewest cells in simulations of 30 to 60,000 equal fills. */
    private static final double MERGE_FACTOR = 1.5;

    static boolean isSparse(RoaringBitmap offsets, Fragment fragment) {
        return Overlay.isSparse(offsets.getLongCardinality(), fragment.physicalRows());
    }

    /**
     * Returns nothing if the overlays would cover too much of the fragment.
     *
     * @param overlays those that the columns have, the lowest first
     */
    static Optional<OverlayPlan> of(Fragment fragment, List<DataFile> overlays, List<MergeLayer> fresh) {
        List<MergeLayer> stack = new ArrayList<>();
        overlays.forEach(
                overlay -> stack.add(MergeLayer.ofOverlay(overlay, overlay.coveredRows(fragment.physicalRows()))));
        stack.addAll(fresh);
        if (!isSparse(MergeLayer.offsetsOf(stack), fragment)) {
            return Optional.empty();
        }
        RoaringBitmap covered = MergeLayer.offsetsOf(fresh);
        double fill = covered.getLongCardinality();
        int kept = overlays.size();
        boolean full = kept > 0 && overlays.get(kept - 1).level() >= Overlay.MAX_LEVEL;
        while (full && kept > 0) {
            RoaringBitmap below = stack.get(kept - 1).offsets();
            int above = Overlay.MAX_LEVEL - overlays.get(kept - 1).level();
            double threshold = MERGE_FACTOR * fill * Math.pow(below.getLongCardinality() / fill, above / (above + 1.0));
            if (above > 0 && covered.getLongCardinality() < threshold) {
                break;
            }
            covered.or(below);
            kept--;
        }
        return Optional.of(new OverlayPlan(
                kept == 0 ? 1 : overlays.get(kept - 1).level() + 1,
                covered,
                stack.subList(kept, stack.size()).stream()
                        .map(layer -> layer.within(covered))
                        .toList()));
    }

    Overlay overlay() {
        return Overlay.of(level, covered);
    }
}
