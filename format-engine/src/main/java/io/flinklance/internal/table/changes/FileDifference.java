package io.flinklance.internal.table.changes;

import io.flinklance.internal.table.manifest.DataFile;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Where two views of a fragment may hold other values, as far as their files tell.
 *
 * @param columns names those that have other files or overlays
 * @param inAllRows whether one of them has another whole file
 * @param overlays those, of either view, outside which no row differs otherwise
 */
record FileDifference(List<String> columns, boolean inAllRows, Collection<DataFile> overlays) {
    private record Location(String path, int baseId, int column) {
        static Location of(DataFile file, int fieldId) {
            return new Location(file.path(), file.baseId(), file.layout().columnOf(fieldId));
        }
    }

    /** The files of one field, with the overlays lowest first. */
    private static final class FieldFiles {
        @Nullable
        Location whole;

        final List<Location> locations = new ArrayList<>();
        final List<DataFile> overlays = new ArrayList<>();
    }

    static FileDifference of(FragmentView older, FragmentView newer, List<String> names) {
        if (older.columns().equals(newer.columns()) && older.files().equals(newer.files())) {
            return new FileDifference(List.of(), false, List.of());
        }
        Map<Integer, FieldFiles> before = byField(older);
        Map<Integer, FieldFiles> after = byField(newer);
        FieldFiles none = new FieldFiles();
        List<String> columns = new ArrayList<>();
        Map<String, DataFile> overlays = new HashMap<>();
        boolean inAllRows = false;
        for (String name : names) {
            int[] oldIds = older.columns().requireField(name).allIds();
            int[] newIds = newer.columns().requireField(name).allIds();
            boolean whole = oldIds.length != newIds.length;
            boolean some = false;
            for (int i = 0; i < oldIds.length && !whole; i++) {
                FieldFiles was = before.getOrDefault(oldIds[i], none);
                FieldFiles is = after.getOrDefault(newIds[i], none);
                whole = !Objects.equals(was.whole, is.whole);
                some |= addUnshared(was, is, overlays);
            }
            if (whole || some) {
                columns.add(name);
            }
            inAllRows |= whole;
        }
        return new FileDifference(columns, inAllRows, overlays.values());
    }

    private static Map<Integer, FieldFiles> byField(FragmentView view) {
        Map<Integer, FieldFiles> byField = new HashMap<>();
        for (DataFile file : view.files()) {
            file.layout().fieldIds().forEach(id -> {
                FieldFiles files = byField.computeIfAbsent(id, absent -> new FieldFiles());
                if (file.overlay() != null) {
                    files.locations.add(Location.of(file, id));
                    files.overlays.add(file);
                } else if (files.whole == null) {
                    files.whole = Location.of(file, id);
                }
            });
        }
        return byField;
    }

    /** Adds the overlays above those that both sides start with, and returns whether there are any. */
    private static boolean addUnshared(FieldFiles was, FieldFiles is, Map<String, DataFile> found) {
        int shared = 0;
        while (shared < Math.min(was.locations.size(), is.locations.size())
                && was.locations.get(shared).equals(is.locations.get(shared))) {
            shared++;
        }
        for (FieldFiles side : List.of(was, is)) {
            side.overlays.subList(shared, side.overlays.size()).forEach(file -> found.put(file.path(), file));
        }
        return shared < Math.max(was.locations.size(), is.locations.size());
    }

    /** Returns the offsets in the range at which values may differ, deleted rows included. */
    RoaringBitmap rowsIn(RowRange range) {
        RoaringBitmap rows = RoaringBitmap.bitmapOfRange(range.from(), range.to());
        if (!inAllRows) {
            RoaringBitmap covered = new RoaringBitmap();
            overlays.forEach(
                    file -> covered.or(file.coveredRows(range.view().fragment().physicalRows())));
            rows.and(covered);
        }
        return rows;
    }

    /** Returns the overlays' own bytes for a row that differs, which an average over the fragment would hide. */
    long overlayBytesPerRow(FragmentView view) {
        return inAllRows
                ? 0
                : overlays.stream().mapToLong(DataFile::sizeBytes).sum()
                        / Math.max(1, rowsIn(RowRange.allOf(view, null)).getLongCardinality());
    }
}
