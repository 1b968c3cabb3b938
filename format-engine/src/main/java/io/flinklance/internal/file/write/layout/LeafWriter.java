package io.flinklance.internal.file.write.layout;

import com.google.protobuf.Message;
import io.flinklance.internal.file.write.io.ColumnPages;
import io.flinklance.internal.file.write.io.EncodedPage;
import io.flinklance.internal.file.write.io.FileOutput;
import io.flinklance.internal.file.write.vector.FixedValues;
import io.flinklance.internal.file.write.vector.Gatherer;
import io.flinklance.internal.file.write.vector.ValueBuffer;
import io.flinklance.internal.file.write.vector.VectorAccess;
import io.flinklance.internal.file.write.vector.WriterColumn;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.FieldVector;

/** Buffers the values and entries of a column that holds data, and writes them out as pages. */
public final class LeafWriter implements FieldWriter, PageBuffer {
    /** Runs of nulls that would take this much room get a page of their own, which takes none. */
    private static final int NULL_PAGE_BYTES = 256 * 1024;

    private static final int WIDE_NULL_PAGE_BYTES = 32 * 1024;

    /** Large fixed-width values go from Arrow's memory to the file in runs of at least this size. */
    private static final int MIN_VERBATIM_BYTES = 512 * 1024;

    private static final int MAX_VERBATIM_PAGE_BYTES = 32 << 20;

    private final WriterColumn column;
    private final Nesting nesting;
    private final Gatherer gatherer;
    private final ValueBuffer values;
    private final PageEncoder encoder;
    private final ColumnPages pages;
    private final FileOutput file;
    private final EntryBuffer entries = new EntryBuffer();
    private long rowsWritten;

    // Rows come in this order: those written verbatim, those buffered, the trailing nulls.
    private long verbatimPosition;
    private int verbatimRows;
    private long trailingNulls;

    public LeafWriter(
            WriterColumn column,
            Nesting nesting,
            Gatherer gatherer,
            PageEncoder encoder,
            ColumnPages pages,
            FileOutput file) {
        this.column = column;
        this.nesting = nesting;
        this.gatherer = gatherer;
        this.values = gatherer.values();
        this.encoder = encoder;
        this.pages = pages;
        this.file = file;
    }

    @Override
    public void append(FieldVector vector, Entries added) {
        if (nesting.depth() == 0) {
            appendFlat(vector, added.first(), added.first() + added.count());
        } else {
            appendNested(vector, added.stopNulls(vector, Nesting.nullCode(nesting.depth()), column));
        }
    }

    private void appendFlat(FieldVector vector, int from, int to) {
        for (int row = from; row < to; ) {
            int firstNull = VectorAccess.nextNull(vector, row, to);
            if (firstNull > row) {
                settleNulls();
                if (!writeVerbatim(vector, row, firstNull)) {
                    gatherer.append(vector, row, firstNull);
                    entries.add(0, firstNull - row);
                }
            }
            row = VectorAccess.nextValue(vector, firstNull, to);
            if (row > firstNull) {
                column.requireNullable();
                trailingNulls += row - firstNull;
                if (encoder.allNull() == null) {
                    bufferNulls();
                }
            }
        }
    }

    private void appendNested(FieldVector vector, Entries added) {
        entries.add(added);
        if (added.codes() == null && added.positions() == null) {
            gather(vector, added.first(), added.first() + added.count());
            return;
        }
        int lastSlotlessCode = nesting.lastSlotlessCode();
        int runStart = 0;
        int runEnd = 0;
        for (int entry = 0; entry < added.count(); entry++) {
            int code = added.code(entry);
            if (code == 0) {
                if (added.position(entry) != runEnd) {
                    gather(vector, runStart, runEnd);
                    runStart = added.position(entry);
                }
                runEnd = added.position(entry) + 1;
            } else if (code > lastSlotlessCode) {
                gather(vector, runStart, runEnd);
                runStart = runEnd;
                values.appendNulls(1);
            }
        }
        gather(vector, runStart, runEnd);
    }

    private void gather(FieldVector vector, int from, int to) {
        if (to > from) {
            gatherer.append(vector, from, to);
        }
    }

    private void settleNulls() {
        if (trailingNulls > 0) {
            if (nullsDeserveAPage()) {
                flush();
            } else {
                bufferNulls();
            }
        }
    }

    private boolean nullsDeserveAPage() {
        boolean wide = values.nullBytes() >= StructuralEncoder.LARGE_VALUE_BYTES;
        return trailingNulls * Math.max(1, values.nullBytes()) >= (wide ? WIDE_NULL_PAGE_BYTES : NULL_PAGE_BYTES);
    }

    private void bufferNulls() {
        values.appendNulls((int) trailingNulls);
        entries.add(Nesting.nullCode(0), (int) trailingNulls);
        trailingNulls = 0;
    }

    /** Embeddings need no encoding, so long runs of them skip the buffer. */
    private boolean writeVerbatim(FieldVector vector, int from, int to) {
        if (!(values instanceof FixedValues fixed) || fixed.width() < StructuralEncoder.LARGE_VALUE_BYTES) {
            return false;
        }
        long bytes = (long) (to - from) * fixed.width();
        long pageBytes = (long) verbatimRows * fixed.width();
        boolean adjacent = verbatimRows > 0 && entries.count() == 0 && verbatimPosition + pageBytes == file.position();
        ArrowBuf data = adjacent || bytes >= MIN_VERBATIM_BYTES ? fixed.verbatimData(vector, from, to) : null;
        if (data == null || encoder.verbatim(fixed.shape(), 1) == null) {
            return false;
        }
        if (!adjacent || pageBytes >= MAX_VERBATIM_PAGE_BYTES) {
            flush();
            verbatimPosition = file.align();
        }
        file.write(data, (long) from * fixed.width(), bytes);
        verbatimRows += to - from;
        return true;
    }

    @Override
    public void flush() {
        if (verbatimRows > 0 && values instanceof FixedValues fixed) {
            Message description = Objects.requireNonNull(encoder.verbatim(fixed.shape(), verbatimRows));
            pages.addWritten(
                    description, verbatimPosition, (long) verbatimRows * fixed.width(), verbatimRows, rowsWritten);
            rowsWritten += verbatimRows;
            verbatimRows = 0;
        }
        if (entries.count() > 0) {
            if (trailingNulls > 0 && !nullsDeserveAPage()) {
                bufferNulls();
            }
            writePages(0, entries.count(), values);
            entries.clear();
            gatherer.clear();
        }
        if (trailingNulls > 0) {
            pages.write(
                    new EncodedPage(Objects.requireNonNull(encoder.allNull()), List.of()), trailingNulls, rowsWritten);
            rowsWritten += trailingNulls;
            trailingNulls = 0;
        }
    }

    public void writeEmptyPageIfNone() {
        if (rowsWritten == 0) {
            pages.write(Objects.requireNonNull(encoder.encode(Levels.flat(0), values)), 0, 0);
        }
    }

    /** Writes a range of entries as one page or, if they do not fit one, as two halves. */
    private void writePages(int from, int to, ValueBuffer slots) {
        Levels levels = Levels.of(nesting, entries, from, to);
        EncodedPage page = encoder.encode(levels, slots);
        int rows = levels.rows() / nesting.entriesPerRow();
        if (page != null) {
            pages.write(page, levels.rows(), rowsWritten);
            rowsWritten += rows;
            return;
        }
        if (rows == 1) {
            throw column.unsupported(
                    column.field().isDictionary()
                            ? "has a row with tens of thousands of empty lists in a run. Store the decoded values."
                            : "has a row too large or too sparse for Lance to store booleans in. Use 8-bit integers.");
        }
        int middle = 0;
        int slot = 0;
        for (int toStart = rows / 2 * nesting.entriesPerRow(); !levels.startsRow(middle) || toStart-- > 0; middle++) {
            slot += levels.hasSlot(middle) ? 1 : 0;
        }
        writePages(from, from + middle, slots.slice(0, slot));
        writePages(from + middle, to, slots.slice(slot, slots.count()));
    }

    @Override
    public boolean holdsBack() {
        return gatherer.holdsBack();
    }

    @Override
    public long sizeBytes() {
        return values.sizeBytes() + gatherer.sharedBytes() + entries.sizeBytes();
    }

    @Override
    public long capacityBytes() {
        return values.capacityBytes() + gatherer.sharedBytes() + entries.capacityBytes();
    }

    @Override
    public void release() {
        flush();
        values.release();
        entries.release();
    }
}
