package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.mutate.LooseFile;
import java.util.Arrays;
import java.util.Set;

/** Top-level columns with the table's field ids, and the same numbered from 0 as they are in a file. */
record FilledColumns(LanceSchema inTable, LanceSchema inFile, FileResolver resolver) {

    static FilledColumns of(Draft draft, Set<Integer> columnIds) {
        LanceSchema inTable = new LanceSchema(draft.schema().fields().stream()
                .filter(column -> columnIds.contains(column.id()))
                .toList());
        return new FilledColumns(
                inTable, WriteSchema.of(null, inTable).schema(), draft.table().resolver(draft.base(), inTable));
    }

    DataFile withTableIds(LooseFile file) {
        int[] tableIds = inTable.fields().stream()
                .map(LanceField::allIds)
                .flatMapToInt(Arrays::stream)
                .toArray();
        return file.withLayout(file.layout().relabel(id -> tableIds[id])).toDataFile();
    }
}
