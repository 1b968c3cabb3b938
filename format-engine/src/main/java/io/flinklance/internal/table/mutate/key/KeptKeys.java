package io.flinklance.internal.table.mutate.key;

import io.flinklance.internal.connector.model.RowTargets;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.scan.ScanSpec;
import io.flinklance.internal.table.scan.TableScan;
import java.util.List;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** The keys of the rows that an overwrite keeps. Those rows count as written after it, so they win over its own. */
public final class KeptKeys {
    private KeptKeys() {}

    /** Takes the keys from the pending rows that have claimed them. */
    public static void claim(Draft draft, WriteSchema key, KeyIndex index) {
        LanceSchema columns = KeyIndex.keyColumns(draft, key);
        IndexedRows standIn = index.addPending("", 0, false);
        KeyDigests digests = new KeyDigests();
        int claims = 0;
        try (TableScan scan =
                new TableScan(draft.table(), ScanSpec.of(draft.base(), columns).withFragments(draft.keptFragments()))) {
            for (VectorSchemaRoot batch = scan.next(); batch != null; batch = scan.next()) {
                List<FieldVector> vectors = batch.getFieldVectors();
                RowTargets keys = digests.of(vectors, batch.getRowCount());
                for (int row = 0; row < keys.size(); row++) {
                    if (isComplete(vectors, row)) {
                        index.claim(keys.high(row), keys.low(row), standIn, claims++);
                    }
                }
            }
        }
    }

    private static boolean isComplete(List<FieldVector> key, int row) {
        return key.stream().noneMatch(column -> column.isNull(row));
    }
}
