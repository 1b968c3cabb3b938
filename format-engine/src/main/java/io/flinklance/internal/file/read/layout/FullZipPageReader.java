package io.flinklance.internal.file.read.layout;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.read.encoding.ChunkDecoders;
import io.flinklance.internal.file.read.encoding.RowShape;
import io.flinklance.internal.file.read.encoding.ValueCollector;
import io.flinklance.internal.file.read.encoding.ValueDecoder;
import io.flinklance.internal.file.read.encoding.Values;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.PageReader;
import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.file.read.io.StoredPage;
import io.flinklance.internal.file.read.vector.BooleanBuilder;
import io.flinklance.internal.proto.LayoutProto;
import io.flinklance.internal.schema.Limits;
import org.jspecify.annotations.Nullable;

/**
 * Reads a page of large values, each behind a control word that holds its levels and, if values vary in width, its
 * length. Without either the values lie back to back and are read in bulk.
 */
final class FullZipPageReader implements PageReader {
    private static final int PIECE_BYTES = 128 << 10;
    private static final int PIECE_LEVELS = 4096;

    private final NestingDecoder nesting;
    private final ByteSource data;
    private final int definitionBits;
    private final int controlBytes;
    private final int lengthBytes;
    private final int valueBytes;
    private final ValueDecoder decoder;
    private final @Nullable Values bulk;

    /** The index says where each row starts, and where the last ends. Rows of one size need none. */
    private final @Nullable ByteSource rowIndex;

    private final int indexBytes;
    private final ValueCollector values = new ValueCollector();
    private final Scratch repetition = new Scratch();
    private final Scratch definition = new Scratch();
    private long knownExpectedEnd = -1;

    FullZipPageReader(StoredPage page, LayoutProto.FullZipLayout layout, NestingDecoder nesting) {
        this.nesting = nesting;
        this.data = page.buffer(0);
        this.definitionBits = Damage.atMost(layout.getDefinitionBits(), Short.SIZE, "a level's width");
        int controlBits = definitionBits + Damage.atMost(layout.getRepetitionBits(), Short.SIZE, "a level's width");
        this.controlBytes = controlBits > Short.SIZE ? Integer.BYTES : (controlBits + 7) / 8;
        check(controlBits > definitionBits == nesting.rowLevel() > 0, "its levels do not fit its nesting");
        if (layout.hasLengthBits()) {
            this.lengthBytes = ChunkDecoders.wordBytes(layout.getLengthBits());
            this.valueBytes = 0;
            this.decoder = ValueDecoder.of(layout.getValues(), page.decompressor());
            this.bulk = null;
        } else {
            // Lance widens a boolean to a byte here, of which the lowest bit counts.
            boolean widened = nesting.leaf() instanceof BooleanBuilder
                    && layout.getValues().getFlat().getBits() == Byte.SIZE;
            RowShape shape = widened ? new RowShape.Flat(1, 1) : RowShape.of(layout.getValues());
            this.lengthBytes = 0;
            this.valueBytes = shape.bytes();
            this.decoder = (stored, builder) -> shape.over(stored.data()).appendTo(builder, 0, stored.size());
            this.bulk = controlBytes == 0 ? shape.over(data) : null;
        }
        this.rowIndex = lengthBytes > 0 || nesting.rowLevel() > 0 ? page.buffer(1) : null;
        this.indexBytes = rowIndex == null ? 0 : (int) (rowIndex.size() / (page.rowCount() + 1));
    }

    @Override
    public void read(long firstRow, int rowCount, long expectedEnd) {
        if (rowIndex != null) {
            rowIndex.readAheadTo((expectedEnd + 1) * indexBytes);
        }
        long start = position(firstRow);
        long end = position(firstRow + rowCount);
        data.checkRange(start, end - start);
        if (expectedEnd != knownExpectedEnd) {
            data.readAheadTo(position(expectedEnd));
            knownExpectedEnd = expectedEnd;
        }
        if (bulk != null) {
            bulk.appendTo(nesting.leaf(), firstRow, nesting.apply(DecodedLevels.none(rowCount), 0, rowCount));
            return;
        }
        long at = start;
        while (at < end) {
            at = readPiece(at, end);
        }
        check(at == end, "a value runs past the end of its row");
    }

    private long position(long row) {
        return rowIndex == null
                ? Math.multiplyExact(row, (long) controlBytes + valueBytes)
                : rowIndex.slice(row * indexBytes, indexBytes).number(0, indexBytes);
    }

    /**
     * Takes apart a bounded number of entries, appends them, and returns where the next starts.
     * A large value ends a piece.
     */
    private long readPiece(long start, long end) {
        int mostLevels = (int) Math.min(PIECE_LEVELS, end - start);
        byte[] repetitionLevels = repetition.bytes((long) mostLevels * Short.BYTES);
        byte[] definitionLevels = definition.bytes((long) mostLevels * Short.BYTES);
        long at = start;
        int count = 0;
        int largeBytes = 0;
        for (; at < end && count < mostLevels && values.length() < PIECE_BYTES && largeBytes == 0; count++) {
            int control = controlBytes == 0 ? 0 : (int) number(at, controlBytes);
            at += controlBytes;
            int level = control & ((1 << definitionBits) - 1);
            LittleEndian.setU16(repetitionLevels, count * Short.BYTES, control >>> definitionBits);
            LittleEndian.setU16(definitionLevels, count * Short.BYTES, level);
            if (level > nesting.highestWithValue()) {
                continue;
            }
            long size = valueBytes;
            if (lengthBytes > 0 && level == 0) {
                size = Damage.atMost(number(at, lengthBytes), Limits.MAX_VALUE_BYTES, "a value's size");
                at += lengthBytes;
            }
            if (size < PIECE_BYTES) {
                values.add(data.slice(at, size));
            } else {
                largeBytes = (int) size;
            }
            at += size;
        }
        int levelBytes = count * Short.BYTES;
        DecodedLevels levels = new DecodedLevels(
                new Slice(repetitionLevels, 0, levelBytes), new Slice(definitionLevels, 0, levelBytes), count);
        Values.Variable stored = values.drain();
        check(nesting.apply(levels, 0, count) == stored.size() + (largeBytes > 0 ? 1 : 0), "a level is out of range");
        if (stored.size() > 0) {
            decoder.append(stored, nesting.leaf());
        }
        if (largeBytes > 0) {
            data.checkRange(at - largeBytes, largeBytes);
            decoder.appendOne(data, at - largeBytes, largeBytes, nesting.leaf());
        }
        return at;
    }

    private long number(long at, int width) {
        return data.slice(at, width).number(0, width);
    }
}
