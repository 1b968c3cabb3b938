package io.flinklance.internal.table.scan;

import io.flinklance.internal.file.read.ColumnReader;
import io.flinklance.internal.file.read.DataFileReader;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.manifest.FileLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * One overlay of a fragment while it is read. The file is opened once a row that it covers is needed. A batch has
 * few of those, so their values are decoded ahead for the batches that are expected next.
 */
final class OverlayReader implements AutoCloseable {
    /** A column decodes ahead by at most one part in this many of a batch's rows, and by about these bytes. */
    private static final int AHEAD_DIVISOR = 4;

    private static final int AHEAD_BYTES = 128 << 10;

    private final FileLayout layout;
    /** The n-th row of the file is the value at the n-th of these. */
    private final int[] offsets;

    private final Supplier<DataFileReader> opener;
    private final List<OverlaidColumn> columns = new ArrayList<>();
    private @Nullable DataFileReader file;
    /** These are rows of the file, not of the fragment. */
    private int expectedFrom;

    private int expectedTo;
    private int first;
    private int count;
    private int batchRows;

    OverlayReader(FileLayout layout, int[] offsets, Supplier<DataFileReader> opener) {
        this.layout = layout;
        this.offsets = offsets;
        this.opener = opener;
    }

    FileLayout layout() {
        return layout;
    }

    /** Adds a column to read, before the first batch. */
    OverlaidColumn column(LanceField field) {
        OverlaidColumn values = new OverlaidColumn(field);
        columns.add(values);
        return values;
    }

    /** Says that these rows will be read in order. If it has one in this many of the overlay's there, all those are fetched. */
    void expectIfDense(RoaringBitmap selected, int oneIn) {
        int from = rowsBefore(selected.first());
        int to = rowsBefore(selected.last() + 1L);
        long needed = 0;
        for (int row = from; row < to && needed * oneIn < to - from; row++) {
            needed += selected.contains(offsets[row]) ? 1 : 0;
        }
        if (needed * oneIn >= to - from) {
            expect(selected.first(), selected.last() + 1L - selected.first());
        }
    }

    void expect(long firstOffset, long rowCount) {
        int from = rowsBefore(firstOffset);
        int to = rowsBefore(firstOffset + rowCount);
        if (from < to && (from < expectedFrom || to > expectedTo)) {
            expectedFrom = from;
            expectedTo = to;
            if (file != null) {
                announce();
            }
        }
    }

    private void announce() {
        columns.forEach(column -> column.reader().expect(expectedFrom, expectedTo - expectedFrom));
    }

    private int rowsBefore(long offset) {
        int found = Arrays.binarySearch(offsets, (int) offset);
        return found < 0 ? -found - 1 : found;
    }

    /** Finds the rows of a batch that the overlay covers. */
    void moveTo(long firstOffset, int rowCount) {
        first = rowsBefore(firstOffset);
        count = rowsBefore(firstOffset + rowCount) - first;
        batchRows = rowCount;
        if (count > 0) {
            open();
        }
    }

    /** Whether it covers one of these rows, or has been opened for another. */
    boolean isNeededFor(RoaringBitmap selected) {
        return file != null || Arrays.stream(offsets).anyMatch(selected::contains);
    }

    /** Opens the file, and starts to fetch up to this many bytes of the expected rows. */
    void prefetch(long maxBytes) {
        open().prefetch(maxBytes);
    }

    private DataFileReader open() {
        if (file == null) {
            DataFileReader opened = opener.get();
            file = opened;
            columns.forEach(column -> column.reader = opened.column(column.field, layout::columnOf));
            announce();
        }
        return file;
    }

    /** Decoded values of one column, from a row of the file on. */
    private record Decoded(int first, FieldVector vector) {
        int end() {
            return first + vector.getValueCount();
        }
    }

    /** The overlay's values for one column. */
    final class OverlaidColumn {
        private final LanceField field;
        /** These follow each other in the file. */
        private final List<Decoded> held = new ArrayList<>();

        private @Nullable ColumnReader reader;
        private long bytesPerValue;

        private OverlaidColumn(LanceField field) {
            this.field = field;
        }

        private ColumnReader reader() {
            return Objects.requireNonNull(reader);
        }

        /** Lays the values for the current batch over those that the patch has. They last until {@link #release}. */
        void addTo(BatchPatch patch) {
            if (count == 0) {
                return;
            }
            int end = first + count;
            drop(!held.isEmpty() && held.get(0).first() > first ? Integer.MAX_VALUE : first);
            int next = held.isEmpty() ? first : held.get(held.size() - 1).end();
            if (next < end) {
                long ahead = bytesPerValue == 0 ? 0 : Math.min(batchRows / AHEAD_DIVISOR, AHEAD_BYTES / bytesPerValue);
                int rows = (int) Math.max(end - next, Math.min(ahead, expectedTo - next));
                FieldVector vector = reader().read(next, rows);
                held.add(new Decoded(next, vector));
                bytesPerValue = Math.max(1, vector.getBufferSize() / rows);
            }
            for (Decoded part : held) {
                int from = Math.max(first, part.first());
                int to = Math.min(end, part.end());
                if (from < to) {
                    patch.add(part.vector(), from - part.first(), offsets, from, to - from);
                }
            }
        }

        /** Frees the values that later batches do not need, and all of them if they turned out large. */
        void release() {
            if (!held.isEmpty()) {
                long bytes = bytesPerValue * held.get(held.size() - 1).vector().getValueCount();
                drop(bytes > 4L * AHEAD_BYTES ? Integer.MAX_VALUE : first + count);
            }
        }

        private void drop(int beforeRow) {
            while (!held.isEmpty() && held.get(0).end() <= beforeRow) {
                held.remove(0).vector().close();
            }
        }
    }

    @Override
    public void close() {
        for (OverlaidColumn column : columns) {
            column.drop(Integer.MAX_VALUE);
            if (column.reader != null) {
                column.reader.close();
            }
        }
        if (file != null) {
            file.close();
        }
    }
}
