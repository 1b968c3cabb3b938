package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.connector.model.FillSettings;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.group.FileResolver;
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

/**
 * Decides which fragments' staged values become visible in one commit, and writes their column files. A file is kept
 * across attempts for as long as what went into it is unchanged.
 */
final class Publisher {
    private final TableContext table;
    private final FillSettings settings;
    private final BufferAllocator allocator;
    private final Map<Recipe, LooseFile> written = new HashMap<>();

    /** Free of the ids of new columns and of versions, which differ between attempts. */
    private record Recipe(long physicalRows, LanceSchema columns, List<DataFile> presentFiles, List<Ingredient> runs) {}

    private record Ingredient(String file, RoaringBitmap rows, RoaringBitmap offsets) {}

    Publisher(TableContext table, FillSettings settings, BufferAllocator allocator) {
        this.table = table;
        this.settings = settings;
        this.allocator = allocator;
    }

    Attempt attempt(Draft draft) {
        return new Attempt(draft);
    }

    final class Attempt {
        private final Draft draft;
        private final Map<Set<Integer>, Columns> columnsByIds = new HashMap<>();

        /** Whole columns of the table, and the same numbered from 0 as they are in a file. */
        private record Columns(LanceSchema inTable, LanceSchema inFile, FileResolver resolver) {}

        private Attempt(Draft draft) {
            this.draft = draft;
        }

        /**
         * Publishes all of a fragment's runs or none.
         *
         * @param due whether to publish whatever it costs
         */
        boolean offer(Fragment fragment, List<StagedValues> runs, RoaringBitmap deleted, boolean due) {
            List<Backlog> backlogs =
                    runs.stream().collect(Collectors.groupingBy(run -> columnsOf(List.of(run)))).entrySet().stream()
                            .map(same -> new Backlog(
                                    fragment,
                                    same.getValue(),
                                    liveOffsets(same.getValue(), deleted),
                                    same.getKey().resolver().filesOf(fragment)))
                            .toList();
            if (!due && backlogs.stream().noneMatch(Backlog::isWorthPublishing)) {
                return false;
            }
            Columns columns = columnsOf(runs);
            LooseFile file = isColumnFile(fragment, runs, columns)
                    ? runs.get(0).staged().file()
                    : merged(fragment, runs, columns, backlogs);
            draft.replaceColumns(fragment.id(), file.toDataFile(), liveOffsets(runs, deleted));
            return true;
        }

        private Columns columnsOf(List<StagedValues> runs) {
            Set<Integer> ids = runs.stream()
                    .flatMap(run -> run.staged().schema().schema().fields().stream())
                    .map(LanceField::id)
                    .collect(Collectors.toSet());
            return columnsByIds.computeIfAbsent(ids, wanted -> {
                LanceSchema inTable = new LanceSchema(draft.schema().fields().stream()
                        .filter(column -> wanted.contains(column.id()))
                        .toList());
                return new Columns(
                        inTable, WriteSchema.of(null, inTable).schema(), table.resolver(draft.base(), inTable));
            });
        }

        /** Whether a writer has already made the very file that a merge would. */
        private boolean isColumnFile(Fragment fragment, List<StagedValues> runs, Columns columns) {
            StagedFile staged = runs.get(0).staged();
            return runs.size() == 1
                    && staged.file().isInDataDirectory()
                    && staged.file().rows() == fragment.physicalRows()
                    && runs.get(0).placement().rows().getLongCardinality() == fragment.physicalRows()
                    && staged.file().layout().version() == draft.fileVersion()
                    && allIds(staged.schema().schema()).length == allIds(columns.inTable()).length;
        }

        private LooseFile merged(Fragment fragment, List<StagedValues> runs, Columns columns, List<Backlog> backlogs) {
            List<DataFile> present = columns.resolver().filesOf(fragment);
            List<Ingredient> ingredients = new ArrayList<>();
            for (StagedValues run : runs) {
                ingredients.add(new Ingredient(
                        run.staged().file().key(),
                        run.placement().rows(),
                        run.placement().offsets()));
            }
            LooseFile file = written.computeIfAbsent(
                    new Recipe(fragment.physicalRows(), columns.inFile(), present, ingredients),
                    recipe -> write(fragment, runs, columns, present, newName(backlogs)));
            int[] tableIds = allIds(columns.inTable());
            return file.withLayout(file.layout().relabel(id -> tableIds[id]));
        }

        private LooseFile write(
                Fragment fragment, List<StagedValues> runs, Columns columns, List<DataFile> presentFiles, String key) {
            try (FragmentReader present = new FragmentReader(
                            table, ScanTask.of(draft.base(), fragment, presentFiles, columns.inTable()), allocator);
                    ColumnMerge merge = new ColumnMerge(table.store(), allocator, columns.inTable(), runs, present);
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
    }

    private static String newName(List<Backlog> backlogs) {
        long filled = backlogs.stream()
                .filter(backlog -> !backlog.isComplete())
                .mapToLong(Backlog::filledRows)
                .max()
                .orElse(0);
        return filled == 0 ? ColumnFileNames.complete() : ColumnFileNames.partial(filled);
    }

    static RoaringBitmap liveOffsets(List<StagedValues> runs, RoaringBitmap deleted) {
        return RoaringBitmap.andNot(
                RoaringBitmap.or(
                        runs.stream().map(run -> run.placement().offsets()).iterator()),
                deleted);
    }

    private static int[] allIds(LanceSchema schema) {
        return schema.fields().stream()
                .map(LanceField::allIds)
                .flatMapToInt(Arrays::stream)
                .toArray();
    }
}
