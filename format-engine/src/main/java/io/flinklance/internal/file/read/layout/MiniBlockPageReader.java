package io.flinklance.internal.file.read.layout;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.read.encoding.ChunkDecoder;
import io.flinklance.internal.file.read.encoding.ChunkDecoders;
import io.flinklance.internal.file.read.encoding.DictionaryDecoder;
import io.flinklance.internal.file.read.encoding.Values;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.Decompressor;
import io.flinklance.internal.file.read.io.PageReader;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.file.read.io.StoredPage;
import io.flinklance.internal.proto.LayoutProto;
import io.flinklance.internal.schema.Limits;
import org.jspecify.annotations.Nullable;

/**
 * Reads a page of small chunks that decode alone. A chunk starts with its level count and the sizes of its buffers, and
 * then has the repetition levels, definition levels and value buffers, each at a multiple of eight bytes.
 */
final class MiniBlockPageReader implements PageReader {
    private static final int MAX_VALUE_BUFFERS = Limits.MAX_NESTING + 1;

    private record Chunk(int index, DecodedLevels levels, Values values) {}

    private final NestingDecoder nesting;
    private final ByteSource data;
    private final ChunkTable table;
    private final @Nullable ChunkDecoder repetition;
    private final @Nullable ChunkDecoder definition;
    private final ChunkDecoder values;
    private final @Nullable DictionaryDecoder dictionary;
    private final Slice[] valueBuffers;
    private final int sizeBytes;
    private @Nullable Chunk current;

    MiniBlockPageReader(StoredPage page, LayoutProto.MiniBlockLayout layout, NestingDecoder nesting) {
        check(layout.hasRepetition() == nesting.rowLevel() > 0, "its levels do not fit its nesting");
        Decompressor decompressor = page.decompressor();
        this.nesting = nesting;
        this.data = page.buffer(1);
        this.table = new ChunkTable(page, layout);
        this.repetition = layout.hasRepetition() ? ChunkDecoders.forBlock(layout.getRepetition(), decompressor) : null;
        this.definition = layout.hasDefinition() ? ChunkDecoders.forBlock(layout.getDefinition(), decompressor) : null;
        this.values = ChunkDecoders.forChunk(layout.getValues(), decompressor);
        this.dictionary = layout.hasDictionary() ? readDictionary(page, layout) : null;
        this.valueBuffers =
                new Slice[Damage.atMost(layout.getValueBufferCount(), MAX_VALUE_BUFFERS, "a chunk's buffer count")];
        this.sizeBytes = layout.getLargeChunks() ? Integer.BYTES : Short.BYTES;
    }

    private static DictionaryDecoder readDictionary(StoredPage page, LayoutProto.MiniBlockLayout layout) {
        int size = Damage.atMost(layout.getDictionarySize(), Integer.MAX_VALUE, "a dictionary's size");
        return new DictionaryDecoder(
                ChunkDecoders.forBlock(layout.getDictionary(), page.decompressor())
                        .decode(page.bytesOf(2), size),
                size);
    }

    @Override
    public void read(long firstRow, int rowCount, long expectedEnd) {
        data.readAheadTo(table.position(table.lastChunkOf(expectedEnd - 1) + 1));
        if (repetition == null) {
            readFlat(firstRow, firstRow + rowCount);
        } else {
            readLists(firstRow, firstRow + rowCount);
        }
    }

    private void readFlat(long firstRow, long endRow) {
        long row = firstRow;
        for (int index = table.chunkOf(firstRow); row < endRow; index++) {
            Chunk chunk = chunk(index);
            int from = (int) (row - table.firstRow(index));
            int count = (int) Math.min(endRow - row, chunk.levels().count() - from);
            chunk.values().appendTo(nesting.leaf(), from, nesting.apply(chunk.levels(), from, from + count));
            row += count;
        }
    }

    private void readLists(long firstRow, long endRow) {
        int rowLevel = nesting.rowLevel();
        int first = table.chunkOf(firstRow);
        for (int index = first; ; index++) {
            Chunk chunk = chunk(index);
            DecodedLevels levels = chunk.levels();
            int from = index == first ? levels.skipRows(0, firstRow - table.firstRow(index), rowLevel) : 0;
            boolean endsHere = endRow < table.firstRow(index + 1);
            int to = endsHere
                    ? levels.skipRows(from, endRow - Math.max(firstRow, table.firstRow(index)), rowLevel)
                    : levels.count();
            int firstValue = levels.countValues(from, nesting.highestWithValue());
            int valueCount = nesting.apply(levels, from, to);
            check(firstValue + valueCount <= table.valueCount(index), "a chunk has fewer values than its levels need");
            chunk.values().appendTo(nesting.leaf(), firstValue, valueCount);
            if (endsHere || (endRow == table.firstRow(index + 1) && !table.endsInsideRow(index))) {
                return;
            }
        }
    }

    private Chunk chunk(int index) {
        if (current == null || current.index() != index) {
            // Decoding reuses the memory of the last chunk, which must not outlive a failure.
            current = null;
            current = decode(index);
        }
        return current;
    }

    private Chunk decode(int index) {
        Slice bytes = data.slice(table.position(index), table.position(index + 1) - table.position(index));
        int valueCount = table.valueCount(index);
        int levelCount = repetition == null ? valueCount : (int) bytes.number(0, Short.BYTES);
        int levelBuffers = (repetition == null ? 0 : 1) + (definition == null ? 0 : 1);
        int sizeAt = Short.BYTES;
        long at = aligned(Short.BYTES * (1L + levelBuffers) + (long) sizeBytes * valueBuffers.length);

        Slice repetitionLevels = Slice.EMPTY;
        if (repetition != null) {
            Slice stored = bytes.slice(at, bytes.number(sizeAt, Short.BYTES));
            repetitionLevels = DecodedLevels.bytesOf(repetition.decode(stored, levelCount), levelCount);
            at += aligned(stored.length());
            sizeAt += Short.BYTES;
        }
        Slice definitionLevels = Slice.EMPTY;
        if (definition != null) {
            Slice stored = bytes.slice(at, bytes.number(sizeAt, Short.BYTES));
            definitionLevels = DecodedLevels.bytesOf(definition.decode(stored, levelCount), levelCount);
            at += aligned(stored.length());
            sizeAt += Short.BYTES;
        }
        for (int i = 0; i < valueBuffers.length; i++) {
            valueBuffers[i] = bytes.slice(at, bytes.number(sizeAt, sizeBytes));
            at += aligned(valueBuffers[i].length());
            sizeAt += sizeBytes;
        }
        Values decoded = values.decode(valueBuffers, valueCount);
        return new Chunk(
                index,
                new DecodedLevels(repetitionLevels, definitionLevels, levelCount),
                dictionary == null ? decoded : dictionary.lookUp(decoded, false));
    }

    private static long aligned(long size) {
        return (size + 7) & ~7L;
    }
}
