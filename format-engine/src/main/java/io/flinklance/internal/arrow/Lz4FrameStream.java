package io.flinklance.internal.arrow;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import net.jpountz.xxhash.StreamingXXHash32;
import net.jpountz.xxhash.XXHashFactory;
import org.jspecify.annotations.Nullable;

/**
 * Decompresses one LZ4 frame, whose blocks may be linked, as pyarrow writes them by default. lz4-java refuses linked
 * blocks, and Commons Compress reads them some fifty times slower than this class.
 */
final class Lz4FrameStream extends InputStream {
    private static final int MAGIC = 0x184D2204;
    private static final int VERSION_AND_DICTIONARY = 0xC1;
    private static final int VERSION_1 = 0x40;
    private static final int BLOCK_CHECKSUMS = 0x10;
    private static final int CONTENT_SIZE = 0x08;
    private static final int CONTENT_CHECKSUM = 0x04;

    /** A match can reach this far back, into earlier blocks too. */
    private static final int HISTORY_BYTES = 64 << 10;

    private static final int SHORTEST_MATCH = 4;
    private static final int LONG_LENGTH = 15;

    private final DataInputStream frame;
    private final boolean blockChecksums;
    private final @Nullable StreamingXXHash32 contentChecksum;
    private final int maxBlockBytes;
    private final byte[] plain;
    private int next;
    private int end;
    private int packedAt;
    private boolean finished;

    Lz4FrameStream(InputStream source) throws IOException {
        frame = new DataInputStream(source);
        check(readInt() == MAGIC, "it is not an LZ4 frame");
        int flags = frame.readUnsignedByte();
        int sizeCode = frame.readUnsignedByte() >>> 4;
        check((flags & VERSION_AND_DICTIONARY) == VERSION_1 && sizeCode >= 4 && sizeCode <= 7, "its header is unknown");
        frame.skipNBytes((flags & CONTENT_SIZE) == 0 ? 1 : 1 + Long.BYTES);
        blockChecksums = (flags & BLOCK_CHECKSUMS) != 0;
        contentChecksum = (flags & CONTENT_CHECKSUM) == 0
                ? null
                : XXHashFactory.safeInstance().newStreamingHash32(0);
        maxBlockBytes = 1 << (8 + 2 * sizeCode);
        plain = new byte[HISTORY_BYTES + maxBlockBytes];
    }

    @Override
    public int read() throws IOException {
        return fill() ? plain[next++] & 0xFF : -1;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        if (length > 0 && !fill()) {
            return -1;
        }
        int count = Math.min(length, end - next);
        System.arraycopy(plain, next, target, offset, count);
        next += count;
        return count;
    }

    private boolean fill() throws IOException {
        while (next == end && !finished) {
            int header = readInt();
            if (header == 0) {
                finished = true;
                check(contentChecksum == null || contentChecksum.getValue() == readInt(), "its checksum is wrong");
            } else {
                readBlock(header & Integer.MAX_VALUE, header > 0);
            }
        }
        return next < end;
    }

    private void readBlock(int size, boolean compressed) throws IOException {
        check(size <= maxBlockBytes, "a block is too large");
        byte[] block = new byte[size];
        frame.readFully(block);
        check(
                !blockChecksums || XXHashFactory.safeInstance().hash32().hash(block, 0, size, 0) == readInt(),
                "a block's checksum is wrong");
        next = Math.min(end, HISTORY_BYTES);
        System.arraycopy(plain, end - next, plain, 0, next);
        end = next;
        try {
            if (compressed) {
                expand(block);
            } else {
                append(block, 0, size);
            }
        } catch (IndexOutOfBoundsException e) {
            throw new IOException("a position or a size is out of range", e);
        }
        if (contentChecksum != null) {
            contentChecksum.update(plain, next, end - next);
        }
    }

    /** Each sequence is a token of two lengths, literal bytes and, except for the last, a match. */
    private void expand(byte[] block) throws IOException {
        packedAt = 0;
        while (true) {
            int token = block[packedAt++] & 0xFF;
            int literals = length(block, token >>> 4);
            append(block, packedAt, literals);
            packedAt += literals;
            if (packedAt == block.length) {
                return;
            }
            int from = end - ((block[packedAt] & 0xFF) | ((block[packedAt + 1] & 0xFF) << 8));
            check(from < end, "a match has no distance");
            packedAt += 2;
            int matchEnd = end + SHORTEST_MATCH + length(block, token & LONG_LENGTH);
            // A match that is longer than its distance repeats itself.
            while (end < matchEnd) {
                append(plain, from, Math.min(matchEnd - end, end - from));
            }
        }
    }

    private int length(byte[] block, int start) {
        int length = start;
        for (boolean more = start == LONG_LENGTH; more; packedAt++) {
            length += block[packedAt] & 0xFF;
            more = block[packedAt] == -1;
        }
        return length;
    }

    private void append(byte[] source, int from, int length) {
        System.arraycopy(source, from, plain, end, length);
        end += length;
    }

    private int readInt() throws IOException {
        return Integer.reverseBytes(frame.readInt());
    }

    private static void check(boolean sound, String problem) throws IOException {
        if (!sound) {
            throw new IOException(problem);
        }
    }
}
