package io.flinklance.internal.table.commit;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FileLayout;
import io.flinklance.internal.table.manifest.Fragment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Works out what a draft's new column files take the place of. Most files share a layout, so it keeps each answer. */
final class ReplacedColumns {
    private final Map<List<FileLayout>, FileLayout> afterReplacing = new HashMap<>();
    private final Map<FileLayout, Set<Integer>> fieldIds = new HashMap<>();

    /** Returns the fragment with the file in place of its columns' entries at the same level and above. */
    Fragment withFile(Fragment fragment, DataFile file) {
        List<DataFile> files = new ArrayList<>();
        for (DataFile old : fragment.rootFiles()) {
            FileLayout left = old.level() < file.level() ? old.layout() : without(old.layout(), file.layout());
            if (left.holdsAny(id -> true)) {
                files.add(old.withLayout(left));
            }
        }
        files.add(file);
        return fragment.withRootFiles(files);
    }

    private FileLayout without(FileLayout old, FileLayout replacing) {
        return afterReplacing.computeIfAbsent(
                List.of(old, replacing),
                pair -> old.relabel(id -> replacing.columnOf(id) >= 0 ? FileLayout.UNUSED : id));
    }

    /** From file version 2.1 a file lists only leaves, while an index on a list names the list. */
    Set<Integer> allFieldsOfColumnsIn(FileLayout listed, LanceSchema schema) {
        return fieldIds.computeIfAbsent(
                listed,
                absent -> schema.fields().stream()
                        .map(LanceField::allIds)
                        .filter(column -> Arrays.stream(column).anyMatch(id -> listed.columnOf(id) >= 0))
                        .flatMap(column -> Arrays.stream(column).boxed())
                        .collect(Collectors.toSet()));
    }
}
