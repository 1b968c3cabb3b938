package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.lineage.Placement;

/** One staged file's values for one fragment, which are one layer of a merge. The file has the table's field ids. */
record StagedValues(StagedFile staged, Placement placement) {
    boolean fills(LanceField column) {
        return staged.schema().schema().fieldById(column.id()).isPresent();
    }

    /** Estimates the bytes that these values take in their file. */
    long storedBytes() {
        return (long) ((double) staged.file().sizeBytes()
                * placement.rows().getLongCardinality()
                / staged.file().rows());
    }
}
