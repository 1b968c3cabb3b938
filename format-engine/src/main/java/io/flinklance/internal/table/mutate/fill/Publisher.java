package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.connector.model.FillSettings;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.lineage.Placement;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.mutate.LooseFile;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.internal.table.scan.ScanTask;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.arrow.memory.BufferAllocator;
import org.roaringbitmap.RoaringBitmap;

/** Decides which fragments' staged values become visible in one commit attempt, and writes their column files. */
final class Publisher {
    private final Draft draft;
    private final FillSettings settings;
    private final BufferAllocator allocator;
    private final Map<MergeInputs, LooseFile> written;
    private final Map<Set<Integer>, FilledColumns> columnsByIds = new HashMap<>();

    /** Identifies a merged file across attempts, so it leaves out versions and the ids of new columns, which differ. */
    record MergeInputs(long physicalRows, LanceSchema columns, List<DataFile> presentFiles, List<MergedLayer> layers) {}

    record MergedLayer(String file, RoaringBitmap rows, RoaringBitmap offsets) {}

    /** Top-level columns with the table's field ids, and the same numbered from 0 as they are in a file. */
    private record FilledColumns(LanceSchema inTable, LanceSchema inFile, FileResolver resolver) {}

    /** @param written the files of earlier attempts, which serve again if what went into them is unchanged */
    Publisher(Draft draft, FillSettings settings, BufferAllocator allocator, Map<MergeInputs, LooseFile> written) {
        this.draft = draft;
        this.settings = settings;
        this.allocator = allocator;
        this.written = written;
    }

    /**
     * Publishes all of a fragment's staged values or none.
     *
     * @param due whether to publish whatever it costs
     */
    boolean offer(Fragment fragment, List<StagedValues> layers, RoaringBitmap deleted, boolean due) {
        List<Backlog> backlogs = new ArrayList<>();
        layers.stream()
                .collect(Collectors.groupingBy(layer -> columnsOf(List.of(layer))))
                .forEach((filled, same) -> backlogs.add(new Backlog(
                        fragment,
                        same,
                        liveOffsets(same, deleted),
                        filled.resolver().filesOf(fragment))));
        if (!due && backlogs.stream().noneMatch(Backlog::isWorthPublishing)) {
            return false;
        }
        FilledColumns columns = columnsOf(layers);
        LooseFile file = isColumnFile(fragment, layers, columns)
                ? layers.get(0).staged().file()
                : merged(fragment, layers, columns, backlogs);
        draft.replaceColumns(fragment.id(), file.toDataFile(), liveOffsets(layers, deleted));
        return true;
    }

    private FilledColumns columnsOf(List<StagedValues> layers) {
        Set<Integer> ids = layers.stream()
                .flatMap(layer -> layer.staged().schema().schema().fields().stream())
                .map(LanceField::id)
                .collect(Collectors.toSet());
        return columnsByIds.computeIfAbsent(ids, wanted -> {
            LanceSchema inTable = new LanceSchema(draft.schema().fields().stream()
                    .filter(column -> wanted.contains(column.id()))
                    .toList());
            return new FilledColumns(
                    inTable,
                    WriteSchema.of(null, inTable).schema(),
                    draft.table().resolver(draft.base(), inTable));
        });
    }

    /** Whether a writer has already made the very file that a merge would. */
    private boolean isColumnFile(Fragment fragment, List<StagedValues> layers, FilledColumns columns) {
        StagedFile staged = layers.get(0).staged();
        return layers.size() == 1
                && staged.file().isInDataDirectory()
                && staged.file().rows() == fragment.physicalRows()
                && layers.get(0).placement().rows().getLongCardinality() == fragment.physicalRows()
                && staged.file().layout().version() == draft.fileVersion()
                && allIds(staged.schema().schema()).length == allIds(columns.inTable()).length;
    }

    private LooseFile merged(
            Fragment fragment, List<StagedValues> layers, FilledColumns columns, List<Backlog> backlogs) {
        List<DataFile> present = columns.resolver().filesOf(fragment);
        List<MergedLayer> merged = new ArrayList<>();
        for (StagedValues layer : layers) {
            Placement placement = layer.placement();
            merged.add(new MergedLayer(layer.staged().file().key(), placement.rows(), placement.offsets()));
        }
        LooseFile file = written.computeIfAbsent(
                new MergeInputs(fragment.physicalRows(), columns.inFile(), present, merged),
                inputs -> write(fragment, layers, columns, present, newName(backlogs)));
        int[] tableIds = allIds(columns.inTable());
        return file.withLayout(file.layout().relabel(id -> tableIds[id]));
    }

    private LooseFile write(
            Fragment fragment,
            List<StagedValues> layers,
            FilledColumns columns,
            List<DataFile> presentFiles,
            String key) {
        TableContext table = draft.table();
        try (FragmentReader present = new FragmentReader(
                        table, ScanTask.of(draft.base(), fragment, presentFiles, columns.inTable()), allocator);
                ColumnMerge merge = new ColumnMerge(table.store(), allocator, columns.inTable(), layers, present);
                ValueWriter out = new ValueWriter(
                        table.store(),
                        key,
                        columns.inFile(),
                        settings.fileOptions().apply(draft.fileVersion()),
                        allocator)) {
            merge.writeTo(out, Math.toIntExact(fragment.physicalRows()), draft.fileVersion());
            return out.finish();
        }
    }

    private static String newName(List<Backlog> backlogs) {
        long filled = backlogs.stream()
                .filter(backlog -> !backlog.isComplete())
                .mapToLong(Backlog::filledRows)
                .max()
                .orElse(0);
        return filled == 0 ? ColumnFileNames.complete() : ColumnFileNames.partial(filled);
    }

    static RoaringBitmap liveOffsets(List<StagedValues> layers, RoaringBitmap deleted) {
        return RoaringBitmap.andNot(
                RoaringBitmap.or(layers.stream()
                        .map(layer -> layer.placement().offsets())
                        .iterator()),
                deleted);
    }

    private static int[] allIds(LanceSchema schema) {
        return schema.fields().stream()
                .map(LanceField::allIds)
                .flatMapToInt(Arrays::stream)
                .toArray();
    }
}
