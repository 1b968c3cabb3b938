package io.flinklance.internal.file.read.layout;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.read.encoding.ChunkDecoders;
import io.flinklance.internal.file.read.encoding.DictionaryDecoder;
import io.flinklance.internal.file.read.encoding.Values;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.PageReader;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.file.read.io.StoredPage;
import io.flinklance.internal.file.read.vector.BooleanBuilder;
import io.flinklance.internal.file.read.vector.StructBuilder;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import io.flinklance.internal.proto.LayoutProto;
import io.flinklance.internal.proto.LayoutProto.Encoding;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A page whose values are all null or all the same. Its buffers are the value, unless it is inline, and the levels. */
final class ConstantPageReader implements PageReader {
    private final NestingDecoder nesting;
    private final Values values;
    private final @Nullable DecodedLevels levels;
    private long nextRow;
    private int nextLevel;

    ConstantPageReader(StoredPage page, LayoutProto.ConstantLayout layout, NestingDecoder nesting) {
        this.nesting = nesting;
        int buffers = page.buffers().size();
        VectorBuilder leaf = nesting.leaf();
        if (layout.hasInlineValue()) {
            this.values = DictionaryDecoder.repeating(single(List.of(Slice.of(layout.getInlineValue())), leaf));
        } else if (buffers % 2 == 1) {
            this.values = DictionaryDecoder.repeating(single(arrowBuffers(page.bytesOf(0)), leaf));
        } else if (leaf instanceof StructBuilder && leaf.children().isEmpty()) {
            // Lance stores a struct without children as if it were null, and reads it as valid.
            this.values = (builder, from, count) -> builder.appendBlanks(count);
        } else {
            this.values = Values.NULLS;
        }
        this.levels = buffers < 2 ? null : readLevels(page, layout, buffers - 2);
        check(
                (levels != null && levels.repetition().length() > 0) == nesting.rowLevel() > 0,
                "its levels do not fit its nesting");
    }

    /** Splits a constant, which is stored as its number of Arrow buffers, their sizes, and their bytes. */
    private static List<Slice> arrowBuffers(Slice stored) {
        int count = Damage.atMost(stored.number(0, Integer.BYTES), 2, "a constant's buffer count");
        List<Slice> buffers = new ArrayList<>();
        long at = Integer.BYTES * (count + 1L);
        for (int i = 0; i < count; i++) {
            buffers.add(stored.slice(at, stored.number(Integer.BYTES * (i + 1L), Integer.BYTES)));
            at += buffers.get(i).length();
        }
        return buffers;
    }

    private static Values single(List<Slice> buffers, VectorBuilder leaf) {
        Slice first = buffers.get(0);
        if (buffers.size() == 1) {
            return new Values.Fixed(leaf instanceof BooleanBuilder ? 1 : first.length() * 8L, first);
        }
        int width = first.length() / 2;
        long start = first.number(0, width);
        Slice value = buffers.get(1).slice(start, first.number(width, width) - start);
        return new Values.Variable(value, new int[] {0, value.length()}, 1);
    }

    private static @Nullable DecodedLevels readLevels(
            StoredPage page, LayoutProto.ConstantLayout layout, int firstBuffer) {
        Slice repetition = page.bytesOf(firstBuffer);
        Slice definition = page.bytesOf(firstBuffer + 1);
        if (layout.hasRepetition()) {
            repetition = decode(repetition, layout.getRepetition(), layout.getRepetitionCount(), page);
        }
        if (layout.hasDefinition()) {
            definition = decode(definition, layout.getDefinition(), layout.getDefinitionCount(), page);
        }
        int bytes = Math.max(repetition.length(), definition.length());
        check(
                repetition.length() == 0 || definition.length() == 0 || repetition.length() == definition.length(),
                "its two kinds of levels differ in number");
        return bytes == 0 ? null : new DecodedLevels(repetition, definition, bytes / Short.BYTES);
    }

    private static Slice decode(Slice stored, Encoding encoding, long statedCount, StoredPage page) {
        int count = Damage.atMost(statedCount, Integer.MAX_VALUE / Short.BYTES, "a page's level count");
        return DecodedLevels.bytesOf(
                ChunkDecoders.forBlock(encoding, page.decompressor()).decode(stored, count), count);
    }

    @Override
    public void read(long firstRow, int rowCount, long expectedEnd) {
        int valueCount;
        if (levels == null) {
            valueCount = nesting.apply(DecodedLevels.none(rowCount), 0, rowCount);
        } else if (nesting.rowLevel() == 0) {
            check(firstRow + rowCount <= levels.count(), "a page has fewer levels than rows");
            valueCount = nesting.apply(levels, (int) firstRow, (int) firstRow + rowCount);
        } else {
            int from = firstRow >= nextRow
                    ? levels.skipRows(nextLevel, firstRow - nextRow, nesting.rowLevel())
                    : levels.skipRows(0, firstRow, nesting.rowLevel());
            nextLevel = levels.skipRows(from, rowCount, nesting.rowLevel());
            nextRow = firstRow + rowCount;
            valueCount = nesting.apply(levels, from, nextLevel);
        }
        values.appendTo(nesting.leaf(), 0, valueCount);
    }
}
