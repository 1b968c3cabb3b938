package io.flinklance.internal.table.changes;

import static java.util.Objects.requireNonNull;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.ChangeBatch;
import io.flinklance.internal.connector.model.ChangeBatches;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.RowIds;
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

/** Reads the rows of changes. It loads no manifest. */
public final class ChangeReader {
    /** Each range of a move has its own span of positions. */
    private static final int RANGE_SHIFT = 34;

    private final TableContext table;
    private final BufferAllocator allocator;
    private final int maxBatchRows;

    public ChangeReader(TableContext table, BufferAllocator allocator, int maxBatchRows) {
        this.table = table;
        this.allocator = allocator;
        this.maxBatchRows = maxBatchRows;
    }

    /** The rows at or after a {@link ChangeBatch#position}; 0 for all. */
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
        return new Chain(parts.iterator(), position);
    }

    private ChangeBatches open(Change.Rows rows, long position) {
        ChangeBatch.Origin origin = origin(rows, rows.range(), 0);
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
        ChangeBatch.Origin origin = origin(change, change.after(), 0);
        RoaringBitmap offsets = from(position, origin, change.after().offsets(table));
        offsets.and(change.before().offsets(table));
        if (offsets.isEmpty()) {
            return ChangeBatches.NONE;
        }
        FragmentReader before = reader(change.before().view());
        FragmentReader after =
                closingOnFailure(before, () -> reader(change.after().view()));
        Windows windows = closingOnFailure(
                before,
                () -> closingOnFailure(after, () -> new Windows(offsets, List.of(before, after), maxBatchRows)));
        return new RewrittenBatches(change, origin, before, after, windows, allocator);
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
        ChangeBatch.Origin origin = origin(moved, rows, (long) range << RANGE_SHIFT);
        ChangeKind matched = range < removed ? ChangeKind.UPDATE_BEFORE : ChangeKind.UPDATE_AFTER;
        ChangeKind alone = range < removed ? ChangeKind.DELETE : ChangeKind.INSERT;
        return read(
                origin,
                rows.view(),
                from(position, origin, RoaringBitmap.andNot(offsets, matches.unchanged())),
                offset -> matches.updated().contains(offset) ? matched : alone);
    }

    private static ChangeBatch.Origin origin(Change change, RowRange range, long firstPosition) {
        Fragment fragment = range.view().fragment();
        long[] rowIds = fragment.lineage().rowIds().isEmpty() ? null : RowIds.rowIds(fragment);
        return new ChangeBatch.Origin(change.commit(), range.view().columns(), fragment.id(), rowIds, firstPosition);
    }

    private static RoaringBitmap from(long position, ChangeBatch.Origin origin, RoaringBitmap offsets) {
        offsets.remove(0L, Math.max(0, position - origin.firstPosition()) / 2);
        return offsets;
    }

    private ChangeBatches read(
            ChangeBatch.Origin origin, FragmentView view, RoaringBitmap offsets, IntFunction<ChangeKind> kindAtOffset) {
        if (offsets.isEmpty()) {
            return ChangeBatches.NONE;
        }
        FragmentReader reader = reader(view);
        Windows windows = closingOnFailure(reader, () -> new Windows(offsets, List.of(reader), maxBatchRows));
        return new RangeBatches(origin, reader, windows, kindAtOffset);
    }

    private FragmentReader reader(FragmentView view) {
        return new FragmentReader(table, view.bases(), view.fragment(), view.files(), view.columns(), allocator);
    }

    private static <T> T closingOnFailure(FragmentReader reader, Supplier<T> next) {
        try {
            return next.get();
        } catch (RuntimeException e) {
            reader.close();
            throw e;
        }
    }

    static boolean retractsAny(TableContext table, Change change) {
        if (change instanceof Change.Rows rows) {
            return !rows.inserted() && !rows.range().offsets(table).isEmpty();
        }
        try (BufferAllocator allocator = Allocators.create();
                ChangeBatches batches = new ChangeReader(table, allocator, Integer.MAX_VALUE).open(change, 0)) {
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
    private static final class Chain implements ChangeBatches {
        private final Iterator<Supplier<ChangeBatches>> parts;
        private final long position;
        private ChangeBatches current = NONE;

        Chain(Iterator<Supplier<ChangeBatches>> parts, long position) {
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
            if (batch != null && batch.size() > 0 && batch.position(batch.row(0)) < position) {
                batch.retain(row -> batch.position(row) >= position);
            }
            return batch;
        }

        @Override
        public void close() {
            current.close();
            current = NONE;
        }
    }
}
