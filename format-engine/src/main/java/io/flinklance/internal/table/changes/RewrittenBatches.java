package io.flinklance.internal.table.changes;

import io.flinklance.internal.arrow.VectorCopy;
import io.flinklance.internal.connector.model.ChangeBatch;
import io.flinklance.internal.connector.model.ChangeBatches;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.table.ChangeKind;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** Compares a fragment's rows before and after its columns got new files, and gives those that differ. */
final class RewrittenBatches implements ChangeBatches {
    private final Change.Rewritten change;
    private final ChangeBatch.Origin origin;
    private final FragmentReader before;
    private final FragmentReader after;
    private final Windows windows;
    private final BufferAllocator allocator;
    private final List<String> compared;

    /** Takes over the readers. */
    RewrittenBatches(
            Change.Rewritten change,
            ChangeBatch.Origin origin,
            FragmentReader before,
            FragmentReader after,
            Windows windows,
            BufferAllocator allocator) {
        this.change = change;
        this.origin = origin;
        this.before = before;
        this.after = after;
        this.windows = windows;
        this.allocator = allocator;
        this.compared = origin.columns().names().stream()
                .filter(name ->
                        !change.before().view().hasSameFiles(change.after().view(), List.of(name)))
                .toList();
    }

    @Override
    public @Nullable ChangeBatch next() {
        Windows.Window planned = windows.next();
        if (planned == null) {
            return null;
        }
        try (VectorSchemaRoot older = before.readSome(planned.first(), planned.rows());
                VectorSchemaRoot newer = after.readSome(planned.first(), older.getRowCount())) {
            Windows.Window window = windows.shorten(planned, newer.getRowCount());
            RowBytes oldKey = new RowBytes(older, change.key());
            RowBytes newKey = new RowBytes(newer, change.key());
            RowBytes oldValues = new RowBytes(older, compared);
            RowBytes newValues = new RowBytes(newer, compared);
            IntStream.Builder rows = IntStream.builder();
            List<ChangeKind> kinds = new ArrayList<>();
            int[] live = window.selection();
            for (int row :
                    live != null ? live : IntStream.range(0, window.rows()).toArray()) {
                if (!oldKey.of(row).equals(newKey.of(row))) {
                    rows.add(row);
                    kinds.add(change.oldKeysOnly() ? ChangeKind.DELETE : ChangeKind.INSERT);
                } else if (!change.oldKeysOnly() && !oldValues.of(row).equals(newValues.of(row))) {
                    rows.add(row).add(row);
                    kinds.add(ChangeKind.UPDATE_BEFORE);
                    kinds.add(ChangeKind.UPDATE_AFTER);
                }
            }
            int[] picked = rows.build().toArray();
            return new ChangeBatch(
                    origin,
                    interleave(older, newer, picked, kinds),
                    row -> window.first() + picked[row],
                    kinds::get,
                    null);
        }
    }

    private VectorSchemaRoot interleave(
            VectorSchemaRoot older, VectorSchemaRoot newer, int[] rows, List<ChangeKind> kinds) {
        VectorSchemaRoot both = VectorSchemaRoot.create(newer.getSchema(), allocator);
        try {
            for (int column = 0; column < both.getFieldVectors().size(); column++) {
                both.getVector(column).setInitialCapacity(rows.length);
                both.getVector(column).allocateNew();
                for (int i = 0; i < rows.length; i++) {
                    VectorSchemaRoot side = kinds.get(i).isRetraction() ? older : newer;
                    VectorCopy.copy(side.getVector(column), rows[i], both.getVector(column), i, 1);
                }
            }
            both.setRowCount(rows.length);
            return both;
        } catch (RuntimeException e) {
            both.close();
            throw e;
        }
    }

    @Override
    public void close() {
        try (before) {
            after.close();
        }
    }
}
