package io.flinklance.internal.table.maintenance.compact;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.scan.FragmentReader;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/**
 * A whole file with the values that some columns had, overlays included, when it was written. Overlays that have come
 * since then stay on top of it, so a running fill never makes it be written again.
 */
record OverlayFold(OverlaidColumns source, DataFile file) {

    /** Returns false, having changed nothing, if the columns' rows or whole files are no longer those that were read. */
    boolean applyTo(Draft draft, FileResolver resolver) {
        Fragment fragment = draft.base().fragment(source.fragment().id());
        if (fragment == null
                || fragment.physicalRows() != source.fragment().physicalRows()
                || file.layout().version() != draft.fileVersion()) {
            return false;
        }
        List<DataFile> files = resolver.filesOf(fragment);
        Map<DataFile, Set<Integer>> staying = new HashMap<>();
        for (LanceField column : source.columns().fields()) {
            int[] ids = column.allIds();
            if (draft.schema()
                    .fieldById(column.id())
                    .filter(now -> Arrays.equals(now.allIds(), ids))
                    .isEmpty()) {
                return false;
            }
            List<DataFile> later = laterOverlays(column, files).orElse(null);
            if (later == null) {
                return false;
            }
            later.forEach(overlay ->
                    Arrays.stream(ids).forEach(staying.computeIfAbsent(overlay, unused -> new HashSet<>())::add));
        }
        draft.foldOverlays(fragment.id(), file);
        for (DataFile overlay : files) {
            Set<Integer> ids = staying.get(overlay);
            if (ids != null) {
                draft.foldOverlays(
                        fragment.id(), overlay.withLayout(overlay.layout().retain(ids::contains)));
            }
        }
        return true;
    }

    /**
     * Returns the column's overlays that the file lacks, or nothing if the file has a value that the column no longer has
     * and that they do not hide, as after a restore.
     */
    private Optional<List<DataFile>> laterOverlays(LanceField column, List<DataFile> files) {
        List<DataFile> then = holders(source.files(), column);
        List<DataFile> now = holders(files, column);
        int common = 0;
        while (common < Math.min(then.size(), now.size()) && then.get(common).isSameFileAs(now.get(common))) {
            common++;
        }
        List<DataFile> gone = then.subList(common, then.size());
        List<DataFile> later = now.subList(common, now.size());
        boolean fits = Stream.concat(gone.stream(), later.stream()).allMatch(each -> each.level() > 0)
                && covered(later).contains(covered(gone));
        return fits ? Optional.of(later) : Optional.empty();
    }

    private static List<DataFile> holders(List<DataFile> files, LanceField column) {
        return files.stream()
                .filter(each -> FragmentReader.holds(each.layout(), column))
                .toList();
    }

    private RoaringBitmap covered(List<DataFile> overlays) {
        return RoaringBitmap.or(overlays.stream()
                .map(overlay -> overlay.coveredRows(source.fragment().physicalRows()))
                .iterator());
    }
}
