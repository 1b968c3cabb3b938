package io.flinklance.internal.table.manifest;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.flinklance.UnsupportedFeatureException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.zip.CRC32C;

/**
 * Codes the envelope of a grouped table's metadata, which ends with a CRC-32C, the revision and a magic number. Before
 * those, revision 1 has the plain message, and revision 2 the compressed message and its length.
 */
public final class FrameCodec {
    private static final int FOOTER_BYTES = 12;
    /** The bytes spell "LCGM". */
    private static final int MAGIC = 0x4D47434C;

    private static final int MAX_MESSAGE_BYTES = 1 << 30;
    private static final int ZSTD_LEVEL = 1;

    private FrameCodec() {}

    /** Returns a frame of revision 2. */
    public static byte[] seal(byte[] message) {
        if (message.length >= MAX_MESSAGE_BYTES) {
            throw new UnsupportedFeatureException("A piece of metadata would take " + message.length
                    + " bytes, and the limit is 1 GiB. Write smaller fragments.");
        }
        byte[] stored = Zstd.compress(message, ZSTD_LEVEL);
        byte[] body = Arrays.copyOf(stored, stored.length + Integer.BYTES);
        words(body).putInt(stored.length, stored.length);
        return withFooter(body, 2);
    }

    static byte[] withFooter(byte[] body, int revision) {
        byte[] bytes = Arrays.copyOf(body, body.length + FOOTER_BYTES);
        words(bytes)
                .position(body.length)
                .putInt(checksum(body, 0, body.length))
                .putInt(revision)
                .putInt(MAGIC);
        return bytes;
    }

    /** Returns the revision of the frame with which the bytes end. */
    static int revision(byte[] bytes) throws IOException {
        if (bytes.length < FOOTER_BYTES || words(bytes).getInt(bytes.length - 4) != MAGIC) {
            throw new IOException("it does not end with a group manifest's footer");
        }
        int revision = words(bytes).getInt(bytes.length - 8);
        if (revision != 1 && revision != 2) {
            throw new UnsupportedFeatureException("it has format revision " + revision + "; upgrade flink-lance");
        }
        return revision;
    }

    /** Checks a frame of revision 1, and returns the length of the message with which it begins. */
    static int plainLength(byte[] bytes) throws IOException {
        requireChecksum(bytes, 0);
        return bytes.length - FOOTER_BYTES;
    }

    /** Returns the length of the revision 2 frame with which the bytes end. It may begin before they do. */
    static long length(byte[] bytes) throws IOException {
        int overhead = FOOTER_BYTES + Integer.BYTES;
        if (revision(bytes) != 2 || bytes.length < overhead) {
            throw new IOException("it has no frame of revision 2");
        }
        return Integer.toUnsignedLong(words(bytes).getInt(bytes.length - overhead)) + overhead;
    }

    /** Returns the message of the revision 2 frame with which the bytes end. */
    public static byte[] open(byte[] bytes) throws IOException {
        long length = length(bytes);
        if (length > bytes.length) {
            throw new IOException("its beginning is cut off");
        }
        int start = bytes.length - (int) length;
        requireChecksum(bytes, start);
        // A stream takes only as much memory as it really yields, whatever size the data claims.
        InputStream stored = new ByteArrayInputStream(bytes, start, (int) length - FOOTER_BYTES - Integer.BYTES);
        try (InputStream in = new ZstdInputStreamNoFinalizer(stored, RecyclingBufferPool.INSTANCE)) {
            byte[] message = in.readNBytes(MAX_MESSAGE_BYTES);
            if (message.length == MAX_MESSAGE_BYTES) {
                throw new IOException("it expands to 1 GiB or more");
            }
            return message;
        }
    }

    private static void requireChecksum(byte[] bytes, int start) throws IOException {
        int end = bytes.length - FOOTER_BYTES;
        if (words(bytes).getInt(end) != checksum(bytes, start, end)) {
            throw new IOException("its checksum does not match");
        }
    }

    private static int checksum(byte[] bytes, int from, int to) {
        CRC32C checksum = new CRC32C();
        checksum.update(bytes, from, to - from);
        return (int) checksum.getValue();
    }

    private static ByteBuffer words(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
