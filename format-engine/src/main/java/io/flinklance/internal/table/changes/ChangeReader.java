package io.flinklance.internal.table.changes;

import static java.util.Objects.requireNonNull;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.ChangeBatch;
import io.flinklance.internal.connector.model.ChangeBatch.BatchOrigin;
import io.flinklance.internal.connector.model.ChangeBatches;
import io.flinklance.internal.expr.RowPredicate;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.internal.table.scan.FragmentBatch;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.table.ChangeKind;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Reads the rows of changes. It loads no manifest.
 *
 * @param predicate tests each row of an update by itself, so it may select one of the two
 */
public record ChangeReader(TableContext table, BufferAllocator allocator, int maxBatchRows, RowPredicate predicate) {
    /** Each range of a move has its own span of positions. */
    private static final int RANGE_SHIFT = 34;

    /** Reads the rows at or after a {@link ChangeBatch#position}, which is 0 for all. */
    public ChangeBatches open(Change change, long position) {
        List<Supplier<ChangeBatches>> parts = new ArrayList<>();
        if (change instanceof Change.Rows rows) {
            parts.add(() -> open(rows, position));
        } else if (change instanceof Change.Rewritten rewritten) {
            parts.add(() -> open(rewritten, position));
        } else if (change instanceof Change.Moved moved) {
            List<RoaringBitmap> offsets =
                    moved.ranges().stream().map(range -> range.offsets(table)).toList();
            List<RowMatcher.Matches> matches = match(moved, offsets);
            for (int i = (int) (position >>> RANGE_SHIFT); i < offsets.size(); i++) {
                int range = i;
                parts.add(() -> open(moved, range, offsets.get(range), matches.get(range), position));
            }
        }
        return new ChainedBatches(parts.iterator(), position);
    }

    private ChangeBatches open(Change.Rows rows, long position) {
        BatchOrigin origin = origin(rows, rows.range(), 0);
        RoaringBitmap offsets = from(position, origin, rows.range().offsets(table));
        if (rows.minRowId() > 0) {
            long[] ids = requireNonNull(origin.rowIds());
            offsets = RoaringBitmap.bitmapOf(
                    offsets.stream().filter(at -> ids[at] >= rows.minRowId()).toArray());
        }
        ChangeKind kind = rows.inserted() ? ChangeKind.INSERT : ChangeKind.DELETE;
        return read(origin, rows.range().view(), offsets, offset -> kind);
    }

    private ChangeBatches open(Change.Rewritten change, long position) {
        BatchOrigin origin = origin(change, change.after(), 0);
        FileDifference difference = change.difference();
        RoaringBitmap offsets = from(position, origin, difference.rowsIn(change.after()));
        offsets.and(change.after().offsets(table));
        offsets.and(change.before().offsets(table));
        if (offsets.isEmpty()) {
            return ChangeBatches.NONE;
        }
        FragmentView older = change.before().view();
        FragmentView newer = change.after().view();
        FragmentReader before = reader(older, offsets);
        try {
            return new RewrittenBatches(
                    change, difference.columns(), origin, before, reader(newer, offsets), maxBatchRows, allocator);
        } catch (RuntimeException e) {
            before.close();
            throw e;
        }
    }

    private List<RowMatcher.Matches> match(Change.Moved moved, List<RoaringBitmap> offsets) {
        long removed = offsets.stream()
                .limit(moved.removed().size())
                .mapToLong(RoaringBitmap::getLongCardinality)
                .sum();
        RowMatcher matcher = new RowMatcher(moved, Math.toIntExact(removed));
        for (int range = 0; range < offsets.size(); range++) {
            try (ChangeBatches batches = open(moved, range, offsets.get(range), RowMatcher.Matches.none(), 0)) {
                for (ChangeBatch batch = batches.next(); batch != null; batch = batches.next()) {
                    try (ChangeBatch owned = batch) {
                        matcher.add(range, owned);
                    }
                }
            }
        }
        return matcher.matches();
    }

    private ChangeBatches open(
            Change.Moved moved, int range, RoaringBitmap offsets, RowMatcher.Matches matches, long position) {
        int removed = moved.removed().size();
        RowRange rows =
                range < removed ? moved.removed().get(range) : moved.added().get(range - removed);
        BatchOrigin origin = origin(moved, rows, (long) range << RANGE_SHIFT);
        ChangeKind matched = range < removed ? ChangeKind.UPDATE_BEFORE : ChangeKind.UPDATE_AFTER;
        ChangeKind alone = range < removed ? ChangeKind.DELETE : ChangeKind.INSERT;
        return read(
                origin,
                rows.view(),
                from(position, origin, RoaringBitmap.andNot(offsets, matches.unchanged())),
                offset -> matches.updated().contains(offset) ? matched : alone);
    }

    private static BatchOrigin origin(Change change, RowRange range, long firstPosition) {
        Fragment fragment = range.view().fragment();
        long[] rowIds = fragment.lineage().rowIds().isEmpty() ? null : RowIdCodec.rowIds(fragment);
        return new BatchOrigin(change.commit(), range.view().columns(), fragment.id(), rowIds, firstPosition);
    }

    private static RoaringBitmap from(long position, BatchOrigin origin, RoaringBitmap offsets) {
        offsets.remove(0L, Math.max(0, position - origin.firstPosition()) / 2);
        return offsets;
    }

    private ChangeBatches read(
            BatchOrigin origin, FragmentView view, RoaringBitmap offsets, IntFunction<ChangeKind> kindAtOffset) {
        if (offsets.isEmpty()) {
            return ChangeBatches.NONE;
        }
        FragmentReader reader = reader(view, offsets);
        return new ChangeBatches() {
            @Override
            public @Nullable ChangeBatch next() {
                FragmentBatch batch = reader.next(maxBatchRows);
                return batch == null
                        ? null
                        : new ChangeBatch(origin, batch, batch::offset, row -> kindAtOffset.apply(batch.offset(row)));
            }

            @Override
            public void close() {
                reader.close();
            }
        };
    }

    private FragmentReader reader(FragmentView view, RoaringBitmap offsets) {
        return new FragmentReader(table, view.task(), allocator).selectRows(offsets);
    }

    static boolean retractsAny(TableContext table, Change change) {
        if (change instanceof Change.Rows rows) {
            return !rows.inserted() && !rows.range().offsets(table).isEmpty();
        }
        try (BufferAllocator allocator = Allocators.create();
                ChangeBatches batches =
                        new ChangeReader(table, allocator, Integer.MAX_VALUE, RowPredicate.ALWAYS).open(change, 0)) {
            for (ChangeBatch batch = batches.next(); batch != null; batch = batches.next()) {
                try (ChangeBatch owned = batch) {
                    owned.retain(row -> owned.kind(row).isRetraction());
                    if (owned.size() > 0) {
                        return true;
                    }
                }
            }
            return false;
        }
    }

    /** Opens each part when the one before it ends, and drops the half of an update that lies before the position. */
    private final class ChainedBatches implements ChangeBatches {
        private final Iterator<Supplier<ChangeBatches>> parts;
        private final long position;
        private ChangeBatches current = NONE;

        ChainedBatches(Iterator<Supplier<ChangeBatches>> parts, long position) {
            this.parts = parts;
            this.position = position;
        }

        @Override
        public @Nullable ChangeBatch next() {
            ChangeBatch found = current.next();
            while (found == null && parts.hasNext()) {
                close();
                current = parts.next().get();
                found = current.next();
            }
            ChangeBatch batch = found;
            if (batch == null) {
                return null;
            }
            try {
                if (batch.size() > 0 && batch.position(batch.row(0)) < position) {
                    batch.retain(row -> batch.position(row) >= position);
                }
                batch.retainMatching(predicate);
                return batch;
            } catch (RuntimeException e) {
                batch.close();
                throw e;
            }
        }

        @Override
        public void close() {
            current.close();
            current = NONE;
        }
    }
}
