package io.flinklance.internal.table.maintenance.compact;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.scan.FragmentReader;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/** The files that a column of a fragment has lost and gained between two versions, above those that stayed. */
record FileChange(List<DataFile> lost, List<DataFile> gained) {

    /** The lists are as a {@link FileResolver} gives them. */
    static FileChange of(LanceField column, List<DataFile> before, List<DataFile> after) {
        List<DataFile> then = holders(before, column);
        List<DataFile> now = holders(after, column);
        int common = 0;
        while (common < Math.min(then.size(), now.size()) && holdAlike(then.get(common), now.get(common), column)) {
            common++;
        }
        return new FileChange(then.subList(common, then.size()), now.subList(common, now.size()));
    }

    boolean isEmpty() {
        return lost.isEmpty() && gained.isEmpty();
    }

    /** Whether the column has the same whole files as before. */
    boolean isOfOverlays() {
        return Stream.concat(lost.stream(), gained.stream()).allMatch(file -> file.level() > 0);
    }

    /** Returns the offsets at which the column may have another value. */
    RoaringBitmap rows(Fragment fragment) {
        return RoaringBitmap.or(covered(lost, fragment), covered(gained, fragment));
    }

    /** Whether the gained files have all those offsets, which they lack only after a restore. */
    boolean gainsAllRows(Fragment fragment) {
        return covered(gained, fragment).contains(covered(lost, fragment));
    }

    private static RoaringBitmap covered(List<DataFile> files, Fragment fragment) {
        return RoaringBitmap.or(files.stream()
                .map(file -> file.coveredRows(fragment.physicalRows()))
                .iterator());
    }

    private static List<DataFile> holders(List<DataFile> files, LanceField column) {
        return files.stream()
                .filter(file -> FragmentReader.holds(file.layout(), column))
                .toList();
    }

    private static boolean holdAlike(DataFile one, DataFile other, LanceField column) {
        return one.isSameFileAs(other)
                && Arrays.stream(column.allIds())
                        .allMatch(id ->
                                one.layout().columnOf(id) == other.layout().columnOf(id));
    }
}
