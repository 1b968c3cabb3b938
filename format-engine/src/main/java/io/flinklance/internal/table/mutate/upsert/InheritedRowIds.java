package io.flinklance.internal.table.mutate.upsert;

import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.internal.table.manifest.RowLineage;
import io.flinklance.internal.table.mutate.key.IndexedRows;
import io.flinklance.internal.table.mutate.key.KeyIndex;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Gives an upserted row the stable id and creation version of the row that it replaces, as Lance's updates do. */
final class InheritedRowIds {
    private static final long NO_ID = -1;

    private record Replacement(int file, int offset, int predecessorOffset) {}

    private InheritedRowIds() {}

    /** Returns one lineage for each file. */
    static List<RowLineage> of(Draft draft, KeyIndex index, List<Upserter.NewRows> files) {
        if (!draft.hasStableRowIds()) {
            return Collections.nCopies(files.size(), RowLineage.NONE);
        }
        long[][] ids = new long[files.size()][];
        long[][] createdAt = new long[files.size()][];
        // Rows are grouped by old fragment, so that each one's sequences are decoded once and then dropped.
        Map<IndexedRows, List<Replacement>> replacements = new HashMap<>();
        for (int file = 0; file < files.size(); file++) {
            ids[file] = filled(files.get(file).file().rows(), NO_ID);
            createdAt[file] = filled(ids[file].length, draft.version());
            collectReplacements(index, files.get(file), file, replacements);
        }
        replacements.forEach((old, rows) -> {
            long[] oldIds = RowIdCodec.rowIds(old.fragment());
            long[] oldCreatedAt = RowIdCodec.createdAt(old.fragment());
            for (Replacement replacement : rows) {
                ids[replacement.file()][replacement.offset()] = oldIds[replacement.predecessorOffset()];
                createdAt[replacement.file()][replacement.offset()] = oldCreatedAt[replacement.predecessorOffset()];
            }
        });
        List<RowLineage> lineages = new ArrayList<>();
        for (int file = 0; file < files.size(); file++) {
            long[] fileIds = ids[file];
            Arrays.setAll(fileIds, offset -> fileIds[offset] == NO_ID ? draft.takeRowIds(1) : fileIds[offset]);
            lineages.add(RowIdCodec.of(fileIds, createdAt[file], filled(fileIds.length, draft.version())));
        }
        return lineages;
    }

    private static void collectReplacements(
            KeyIndex index, Upserter.NewRows rows, int file, Map<IndexedRows, List<Replacement>> replacements) {
        for (int i = 0; i < rows.file().rows(); i++) {
            int offset = i;
            index.predecessor(
                    rows.indexed(),
                    offset,
                    (old, oldOffset) -> replacements
                            .computeIfAbsent(old, o -> new ArrayList<>())
                            .add(new Replacement(file, offset, oldOffset)));
        }
    }

    private static long[] filled(long length, long value) {
        long[] values = new long[Math.toIntExact(length)];
        Arrays.fill(values, value);
        return values;
    }
}
