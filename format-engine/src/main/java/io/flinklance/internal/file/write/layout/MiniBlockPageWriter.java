package io.flinklance.internal.file.write.layout;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.write.encoding.ChunkCodec;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.io.EncodedPage;
import io.flinklance.internal.proto.LayoutProto.Encoding;
import io.flinklance.internal.proto.LayoutProto.MiniBlockLayout;
import io.flinklance.internal.proto.LayoutProto.PageLayout;
import io.flinklance.internal.schema.FileVersion;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lays a page out as small chunks, each with its levels and values, and an index of their sizes. */
final class MiniBlockPageWriter {
    private static final int ALIGNMENT = 8;
    private static final int MAX_U16 = 0xFFFF;
    private static final int MAX_SMALL_CHUNK_BYTES = 32 * 1024;

    private final Levels levels;
    private final int valueCount;
    private final ChunkCodec codec;
    private final boolean largeChunks;
    private final int sizeWidth;
    private final @Nullable LevelCodec repetition;
    private final @Nullable LevelCodec definition;
    private final List<LevelCodec> levelCodecs;
    private final ByteBuilder chunks;
    private final ByteBuilder chunkIndex = new ByteBuilder();
    private final ByteBuilder rowIndex = new ByteBuilder();

    /** A page's dictionary, ready for the file. */
    record Items(Encoding description, int count, ByteBuilder block) {}

    MiniBlockPageWriter(Levels levels, int valueCount, ChunkCodec codec, FileVersion version, ByteBuilder scratch) {
        this.levels = levels;
        this.valueCount = valueCount;
        this.codec = codec;
        this.largeChunks = version == FileVersion.V2_2;
        this.sizeWidth = largeChunks ? Integer.BYTES : Short.BYTES;
        this.repetition = levelCodec(levels.repetition(), levels.maxRepetition(), version);
        this.definition = levelCodec(levels.definition(), levels.maxDefinition(), version);
        this.levelCodecs =
                Stream.of(repetition, definition).filter(Objects::nonNull).toList();
        this.chunks = scratch;
    }

    private @Nullable LevelCodec levelCodec(byte @Nullable [] values, int max, FileVersion version) {
        if (values == null) {
            return null;
        }
        int perChunk = codec.preferredCount(0);
        return LevelCodec.choose(values, levels.count(), max, (valueCount + perChunk - 1) / perChunk, version);
    }

    /** Returns null if two neighbouring values and their levels do not fit a chunk. */
    @Nullable
    EncodedPage encode(@Nullable Items dictionary) {
        if (!writeChunks()) {
            return null;
        }
        MiniBlockLayout.Builder layout = MiniBlockLayout.newBuilder()
                .setValues(codec.description())
                .addAllLayers(levels.layers())
                .setValueBufferCount(codec.bufferCount())
                .setItemCount(valueCount)
                .setLargeChunks(largeChunks);
        List<ByteBuilder> buffers = new ArrayList<>(List.of(chunkIndex, chunks));
        if (dictionary != null) {
            layout.setDictionary(dictionary.description()).setDictionarySize(dictionary.count());
            buffers.add(dictionary.block());
        }
        if (repetition != null) {
            layout.setRepetition(repetition.description()).setRowIndexDepth(1);
            buffers.add(rowIndex);
        }
        if (definition != null) {
            layout.setDefinition(definition.description());
        }
        return new EncodedPage(PageLayout.newBuilder().setMiniBlock(layout).build(), buffers);
    }

    private boolean writeChunks() {
        chunks.clear();
        int entry = 0;
        int value = 0;
        int wanted = codec.preferredCount(0);
        while (value < valueCount) {
            int count = Math.min(wanted, valueCount - value);
            boolean last = value + count == valueCount;
            int endEntry = last ? levels.count() : levels.skipSlots(entry, count);
            int start = chunks.size();
            if (writeChunk(entry, endEntry - entry, value, count)) {
                long words = ((long) chunks.size() - start) / ALIGNMENT;
                chunkIndex.putUnsigned(
                        ((words - 1) << 4) | (last ? 0 : Integer.numberOfTrailingZeros(count)), sizeWidth);
                indexRows(entry, endEntry);
                entry = endEntry;
                value += count;
                wanted = last ? 0 : codec.preferredCount(value);
            } else {
                chunks.resize(start);
                wanted = Integer.highestOneBit(count - 1);
                if (wanted < 2) {
                    return false;
                }
            }
        }
        return true;
    }

    private boolean writeChunk(int entry, int entries, int value, int count) {
        if (entries > MAX_U16) {
            return false;
        }
        int start = chunks.size();
        chunks.putUnsigned(levelCodecs.isEmpty() ? 0 : entries, Short.BYTES);
        int sizeField = chunks.size();
        chunks.repeat(0, (long) levelCodecs.size() * Short.BYTES + (long) codec.bufferCount() * sizeWidth);
        chunks.padTo(ALIGNMENT);
        for (LevelCodec levelCodec : levelCodecs) {
            int before = chunks.size();
            levelCodec.write(entry, entries, chunks);
            if (chunks.size() - before > MAX_U16) {
                return false;
            }
            sizeField = endBuffer(before, sizeField, Short.BYTES);
        }
        for (int buffer = 0; buffer < codec.bufferCount(); buffer++) {
            int before = chunks.size();
            codec.write(value, count, buffer, chunks);
            sizeField = endBuffer(before, sizeField, sizeWidth);
        }
        return largeChunks || chunks.size() - start <= MAX_SMALL_CHUNK_BYTES;
    }

    /** Records the size of the buffer just written and returns the header's next size field. */
    private int endBuffer(int bufferStart, int sizeField, int width) {
        if (width == Short.BYTES) {
            LittleEndian.setU16(chunks.array(), sizeField, chunks.size() - bufferStart);
        } else {
            LittleEndian.setInt(chunks.array(), sizeField, chunks.size() - bufferStart);
        }
        chunks.padTo(ALIGNMENT);
        return sizeField + width;
    }

    /** Records how many rows end in a chunk, and how many entries it has of one that does not. */
    private void indexRows(int from, int to) {
        if (repetition == null) {
            return;
        }
        int ended = 0;
        int unfinishedFrom = from;
        for (int next = from + 1; next <= to; next++) {
            if (next == levels.count() || levels.startsRow(next)) {
                ended++;
                unfinishedFrom = next;
            }
        }
        rowIndex.putUnsigned(ended, Long.BYTES);
        rowIndex.putUnsigned(to - unfinishedFrom, Long.BYTES);
    }
}
