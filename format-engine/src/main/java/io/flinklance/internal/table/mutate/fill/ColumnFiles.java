package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.connector.model.FillSettings;
import io.flinklance.internal.file.write.DictionaryRoom;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.mutate.LooseFile;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.internal.table.scan.ScanTask;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.roaringbitmap.RoaringBitmap;

/** Merges the column files and overlays of one commit. A file serves later attempts too, while its inputs are the same. */
final class ColumnFiles {
    private final TableContext table;
    private final FillSettings settings;
    private final ColumnFileNames names;
    private final BufferAllocator allocator;
    private final Map<MergeInputs, LooseFile> written = new HashMap<>();

    /** Identifies a merged file across attempts, so it leaves out versions and the ids of new columns, which differ. */
    private record MergeInputs(long rows, LanceSchema columns, List<DataFile> presentFiles, List<MergedLayer> layers) {}

    private record MergedLayer(String file, RoaringBitmap rows, RoaringBitmap offsets, List<Boolean> fills) {}

    ColumnFiles(TableContext table, FillSettings settings, ColumnFileNames names, BufferAllocator allocator) {
        this.table = table;
        this.settings = settings;
        this.names = names;
        this.allocator = allocator;
    }

    /** @param filledRows how many rows have been given a value, or 0 if no more are awaited */
    DataFile whole(Draft draft, Fragment fragment, FilledColumns columns, List<MergeLayer> layers, long filledRows) {
        List<DataFile> present = columns.resolver().filesOf(fragment);
        LooseFile file = written.computeIfAbsent(inputs(fragment.physicalRows(), columns, present, layers), unused -> {
            try (ValueWriter out =
                    writer(draft, columns, filledRows == 0 ? names.complete() : names.partial(filledRows))) {
                mergeWhole(draft, fragment, columns, layers, out::write);
                return out.finish();
            }
        });
        return columns.withTableIds(file);
    }

    DataFile overlay(Draft draft, FilledColumns columns, OverlayPlan plan) {
        int rows = plan.covered().getCardinality();
        LooseFile file = written.computeIfAbsent(inputs(rows, columns, List.of(), plan.layers()), unused -> {
            try (ValueWriter out = writer(draft, columns, names.complete());
                    ColumnMerge merge =
                            new ColumnMerge(table.store(), allocator, columns.inTable(), plan.layers(), null)) {
                merge.writeTo(out::write, rows, draft.fileVersion());
                return out.finish();
            }
        });
        return columns.withTableIds(file).asOverlay(plan.overlay());
    }

    /** Whether one file could hold these narrow dictionary columns with the layers on top. It reads all their rows. */
    boolean fitOneDictionary(Draft draft, Fragment fragment, FilledColumns columns, List<MergeLayer> layers) {
        DictionaryRoom room = DictionaryRoom.ofNewFile(columns.inTable(), draft.fileVersion());
        mergeWhole(draft, fragment, columns, layers, batch -> room.admit(batch, 0, batch.getRowCount()));
        return room.shortage() == null;
    }

    private void mergeWhole(
            Draft draft,
            Fragment fragment,
            FilledColumns columns,
            List<MergeLayer> layers,
            Consumer<VectorSchemaRoot> out) {
        ScanTask task = ScanTask.of(draft.base(), fragment, columns.resolver().filesOf(fragment), columns.inTable());
        try (FragmentReader present = new FragmentReader(table, task, allocator);
                ColumnMerge merge = new ColumnMerge(table.store(), allocator, columns.inTable(), layers, present)) {
            merge.writeTo(out, Math.toIntExact(fragment.physicalRows()), draft.fileVersion());
        }
    }

    private ValueWriter writer(Draft draft, FilledColumns columns, String key) {
        return new ValueWriter(
                table.store(), key, columns.inFile(), settings.fileOptions().apply(draft.fileVersion()), allocator);
    }

    private static MergeInputs inputs(
            long rows, FilledColumns columns, List<DataFile> present, List<MergeLayer> layers) {
        List<MergedLayer> merged = new ArrayList<>();
        for (MergeLayer layer : layers) {
            List<Boolean> fills =
                    columns.inTable().fields().stream().map(layer::fills).toList();
            merged.add(new MergedLayer(layer.file().key(), layer.rows(), layer.offsets(), fills));
        }
        return new MergeInputs(rows, columns.inFile(), present, merged);
    }
}
