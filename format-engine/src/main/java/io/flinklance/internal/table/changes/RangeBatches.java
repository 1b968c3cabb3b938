package io.flinklance.internal.table.changes;

import io.flinklance.internal.connector.model.ChangeBatch;
import io.flinklance.internal.connector.model.ChangeBatches;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.table.ChangeKind;
import java.util.function.IntFunction;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** Chosen rows of one view. */
final class RangeBatches implements ChangeBatches {
    private final ChangeBatch.Origin origin;
    private final FragmentReader reader;
    private final Windows windows;
    private final IntFunction<ChangeKind> kindAtOffset;

    /** Takes over the reader. */
    RangeBatches(
            ChangeBatch.Origin origin, FragmentReader reader, Windows windows, IntFunction<ChangeKind> kindAtOffset) {
        this.origin = origin;
        this.reader = reader;
        this.windows = windows;
        this.kindAtOffset = kindAtOffset;
    }

    @Override
    public @Nullable ChangeBatch next() {
        Windows.Window window = windows.next();
        if (window == null) {
            return null;
        }
        int first = window.first();
        VectorSchemaRoot batch = reader.readSome(first, window.rows());
        return new ChangeBatch(
                origin,
                batch,
                row -> first + row,
                row -> kindAtOffset.apply(first + row),
                windows.shorten(window, batch.getRowCount()).selection());
    }

    @Override
    public void close() {
        reader.close();
    }
}
