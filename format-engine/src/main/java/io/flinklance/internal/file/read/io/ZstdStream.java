package io.flinklance.internal.file.read.io;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.flinklance.CorruptDataException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A Zstandard frame that is too large for the heap, seen as the bytes that it decompresses to. Reading forwards is cheap.
 * Going back before the last slice starts the frame again.
 */
final class ZstdStream implements ByteSource {
    private static final int PIECE_BYTES = 128 << 10;

    private final ByteSource stored;
    private final long frameStart;
    private final long frameEnd;
    private final long size;
    private final Set<ZstdStream> unfinished;
    private final Scratch memory = new Scratch();
    private @Nullable InputStream plain;
    /** The memory holds the bytes from here to the position. */
    private long heldFrom;

    private long position;

    /** @param unfinished holds this stream for as long as it has native memory that {@link #stop} must free */
    ZstdStream(ByteSource stored, long frameStart, long frameEnd, long size, Set<ZstdStream> unfinished) {
        this.stored = stored;
        this.frameStart = frameStart;
        this.frameEnd = frameEnd;
        this.size = size;
        this.unfinished = unfinished;
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public Slice slice(long from, long length) {
        checkRange(from, length);
        try {
            if (from < heldFrom || from + length > position) {
                moveTo(from);
            }
            // The memory grows only as bytes appear, since the stated size may be damaged.
            while (position < from + length) {
                decompress((int) Math.min(PIECE_BYTES, from + length - position));
            }
        } catch (IOException e) {
            throw new CorruptDataException("ZSTD data does not decompress: " + e.getMessage(), e);
        }
        return new Slice(memory.bytes(0), (int) (from - heldFrom), (int) length);
    }

    @Override
    public void copyTo(long from, ByteBuffer target) {
        long end = from + target.remaining();
        for (long at = from; at < end; at += PIECE_BYTES) {
            Slice piece = slice(at, Math.min(PIECE_BYTES, end - at));
            target.put(piece.array(), piece.offset(), piece.length());
        }
    }

    private void moveTo(long from) throws IOException {
        if (from < heldFrom) {
            stop();
            position = 0;
        }
        while (position < from) {
            heldFrom = position;
            decompress((int) Math.min(PIECE_BYTES, from - position));
        }
        if (position > from) {
            byte[] bytes = memory.bytes(0);
            System.arraycopy(bytes, (int) (from - heldFrom), bytes, 0, (int) (position - from));
        }
        heldFrom = from;
    }

    private void decompress(int count) throws IOException {
        if (plain == null) {
            plain = new ZstdInputStreamNoFinalizer(new FrameInput());
            unfinished.add(this);
        }
        int held = (int) (position - heldFrom);
        int got = plain.readNBytes(memory.bytes((long) held + count), held, count);
        Damage.check(got == count, "compressed data is shorter than it claims");
        position += count;
        if (position == size) {
            stop();
        }
    }

    void stop() throws IOException {
        unfinished.remove(this);
        if (plain != null) {
            plain.close();
            plain = null;
        }
    }

    private final class FrameInput extends InputStream {
        private long at = frameStart;

        @Override
        public int read() {
            return at == frameEnd ? -1 : (int) stored.slice(at++, 1).number(0, 1);
        }

        @Override
        public int read(byte[] target, int offset, int length) {
            if (at == frameEnd) {
                return -1;
            }
            int count = (int) Math.min(length, frameEnd - at);
            stored.copyTo(at, ByteBuffer.wrap(target, offset, count));
            at += count;
            return count;
        }
    }
}
