package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.connector.model.FillSettings;
import io.flinklance.internal.file.write.DictionaryRoom;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.scan.FragmentReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.roaringbitmap.RoaringBitmap;

/**
 * Decides, in one commit attempt, which staged values become visible and in what form. A column whose values are sparse
 * gets an overlay at once, if the table takes them. Any other gets a whole file, when its {@link Backlog} is worth one.
 */
final class Publisher {
    private final Draft draft;
    private final ColumnFiles files;
    private final boolean takesOverlays;
    private final Map<Set<Integer>, FilledColumns> columnsByIds = new HashMap<>();

    /** Columns for which these are equal can share an overlay. */
    private record ColumnState(List<Integer> layers, List<DataFile> overlays) {}

    private record SparseColumns(Set<Integer> ids, List<StagedValues> layers, OverlayPlan plan) {}

    private record NewFile(DataFile file, List<StagedValues> layers) {}

    Publisher(Draft draft, FillSettings settings, ColumnFiles files) {
        this.draft = draft;
        this.files = files;
        this.takesOverlays = draft.takesOverlays()
                && !OverlayPause.isOn(draft, settings.clock().millis());
    }

    /**
     * Publishes a fragment's layers, and returns those that go on waiting. Layers that share a column are published
     * together, which keeps a column's values in order and a record's values in one version.
     *
     * @param due whether to publish whatever it costs
     * @throws DictionaryFullException before it has published any
     */
    List<StagedValues> offer(Fragment fragment, List<StagedValues> layers, RoaringBitmap deleted, boolean due) {
        List<SparseColumns> sparse = takesOverlays ? sparseColumns(fragment, layers) : List.of();
        Set<Integer> dense = idsOf(layers);
        sparse.forEach(columns -> dense.removeAll(columns.ids()));
        List<StagedValues> denseLayers = filling(dense, layers);
        List<Backlog> backlogs = backlogs(fragment, denseLayers, dense, deleted);
        boolean worthIt = due || backlogs.stream().anyMatch(backlog -> backlog.isWorthPublishing() || isCells(backlog));
        List<StagedValues> waiting = worthIt ? List.of() : withAllThatShareColumns(denseLayers, layers);
        Set<Integer> waitingIds = idsOf(waiting);

        List<NewFile> published = new ArrayList<>();
        if (worthIt && !dense.isEmpty()) {
            published.add(new NewFile(wholeFile(fragment, denseLayers, columnsOf(dense), backlogs), denseLayers));
        }
        for (SparseColumns columns : sparse) {
            if (Collections.disjoint(columns.ids(), waitingIds)) {
                published.add(
                        new NewFile(files.overlay(draft, columnsOf(columns.ids()), columns.plan()), columns.layers()));
            }
        }
        published.forEach(
                each -> draft.replaceColumns(fragment.id(), each.file(), liveOffsets(each.layers(), deleted)));
        return waiting;
    }

    private List<SparseColumns> sparseColumns(Fragment fragment, List<StagedValues> layers) {
        if (layers.stream()
                .noneMatch(layer -> OverlayPlan.isSparse(layer.placement().offsets(), fragment))) {
            return List.of();
        }
        FilledColumns all = columnsOf(idsOf(layers));
        List<DataFile> present = all.resolver().filesOf(fragment);
        Map<ColumnState, Set<Integer>> alike = new LinkedHashMap<>();
        for (LanceField column : all.inTable().fields()) {
            List<DataFile> holders = present.stream()
                    .filter(file -> FragmentReader.holds(file.layout(), column))
                    .toList();
            // File version 2.0 has no null struct, so no fold could keep the nulls around such overlays.
            if (draft.fileVersion() != FileVersion.V2_0 || !column.isStruct() || !holders.isEmpty()) {
                ColumnState state = new ColumnState(
                        IntStream.range(0, layers.size())
                                .filter(i -> layers.get(i).fills(column))
                                .boxed()
                                .toList(),
                        holders.stream().filter(file -> file.level() > 0).toList());
                alike.computeIfAbsent(state, unused -> new HashSet<>()).add(column.id());
            }
        }
        List<SparseColumns> sparse = new ArrayList<>();
        alike.forEach((state, ids) -> {
            List<StagedValues> own = state.layers().stream().map(layers::get).toList();
            OverlayPlan.of(fragment, state.overlays(), toMerge(own))
                    .filter(plan -> canBeFolded(fragment, ids, own))
                    .ifPresent(plan -> sparse.add(new SparseColumns(ids, own, plan)));
        });
        return sparse;
    }

    /** Lance's limit on a dictionary holds for the whole fragment. Values that pass it are left for a whole file to refuse. */
    private boolean canBeFolded(Fragment fragment, Set<Integer> ids, List<StagedValues> layers) {
        Set<Integer> narrow = columnsOf(ids).inTable().fields().stream()
                .filter(DictionaryRoom::isNeededFor)
                .map(LanceField::id)
                .collect(Collectors.toSet());
        return narrow.isEmpty() || files.fitOneDictionary(draft, fragment, columnsOf(narrow), toMerge(layers));
    }

    private List<Backlog> backlogs(
            Fragment fragment, List<StagedValues> layers, Set<Integer> ids, RoaringBitmap deleted) {
        Map<Set<Integer>, List<StagedValues>> byColumns = new HashMap<>();
        for (StagedValues layer : layers) {
            Set<Integer> filled = idsOf(List.of(layer));
            filled.retainAll(ids);
            byColumns.computeIfAbsent(filled, unused -> new ArrayList<>()).add(layer);
        }
        List<Backlog> backlogs = new ArrayList<>();
        byColumns.forEach((filled, same) -> {
            List<DataFile> present = columnsOf(filled).resolver().filesOf(fragment);
            RoaringBitmap overlaid = RoaringBitmap.or(present.stream()
                    .filter(file -> file.level() > 0)
                    .map(overlay -> overlay.coveredRows(fragment.physicalRows()))
                    .iterator());
            backlogs.add(new Backlog(fragment, same, liveOffsets(same, deleted), overlaid, present));
        });
        return backlogs;
    }

    private boolean isCells(Backlog backlog) {
        return takesOverlays && !backlog.stagedRows().isEmpty() && backlog.isScattered();
    }

    private DataFile wholeFile(
            Fragment fragment, List<StagedValues> layers, FilledColumns columns, List<Backlog> backlogs) {
        if (isColumnFile(fragment, layers, columns)) {
            return layers.get(0).staged().file().toDataFile();
        }
        long filledRows = backlogs.stream()
                .filter(backlog -> !backlog.isComplete() && !(backlog.wasComplete() && isCells(backlog)))
                .mapToLong(Backlog::filledRows)
                .max()
                .orElse(0);
        return files.whole(draft, fragment, columns, toMerge(layers), filledRows);
    }

    /** Whether a writer has already made the very file that a merge would. */
    private boolean isColumnFile(Fragment fragment, List<StagedValues> layers, FilledColumns columns) {
        StagedFile staged = layers.get(0).staged();
        return layers.size() == 1
                && staged.file().isInDataDirectory()
                && staged.file().rows() == fragment.physicalRows()
                && layers.get(0).placement().rows().getLongCardinality() == fragment.physicalRows()
                && staged.file().layout().version() == draft.fileVersion()
                && staged.schema().schema().allFields().size()
                        == columns.inTable().allFields().size();
    }

    private FilledColumns columnsOf(Set<Integer> ids) {
        return columnsByIds.computeIfAbsent(ids, wanted -> FilledColumns.of(draft, wanted));
    }

    private static List<StagedValues> withAllThatShareColumns(List<StagedValues> some, List<StagedValues> all) {
        List<StagedValues> sharing = filling(idsOf(some), all);
        return sharing.size() == some.size() ? some : withAllThatShareColumns(sharing, all);
    }

    private static List<StagedValues> filling(Set<Integer> ids, List<StagedValues> layers) {
        return layers.stream()
                .filter(layer -> layer.staged().schema().schema().fields().stream()
                        .anyMatch(column -> ids.contains(column.id())))
                .toList();
    }

    private static Set<Integer> idsOf(List<StagedValues> layers) {
        return layers.stream()
                .flatMap(layer -> layer.staged().schema().schema().fields().stream())
                .map(LanceField::id)
                .collect(Collectors.toCollection(HashSet::new));
    }

    private static List<MergeLayer> toMerge(List<StagedValues> layers) {
        return layers.stream().map(MergeLayer::of).toList();
    }

    static RoaringBitmap liveOffsets(List<StagedValues> layers, RoaringBitmap deleted) {
        return RoaringBitmap.andNot(
                RoaringBitmap.or(layers.stream()
                        .map(layer -> layer.placement().offsets())
                        .iterator()),
                deleted);
    }
}
