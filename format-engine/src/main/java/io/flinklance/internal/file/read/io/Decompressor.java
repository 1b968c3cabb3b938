package io.flinklance.internal.file.read.io;

import static io.flinklance.internal.file.read.io.Damage.check;

import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.flinklance.CorruptDataException;
import io.flinklance.internal.connector.model.Compression.Scheme;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;
import org.jspecify.annotations.Nullable;

/** Undoes LZ4 and Zstandard as Lance frames them: behind the plain size, in four and in eight bytes. */
public final class Decompressor implements AutoCloseable {
    private static final int ZSTD_MAGIC = 0xFD2FB528;

    /** LZ4 cannot shrink anything further. Zstandard can, so a larger claim is believed only as the bytes appear. */
    private static final int BELIEVABLE_RATIO = 256;

    private static final int ALWAYS_BELIEVABLE_BYTES = 1 << 20;

    private final Set<ZstdStream> unfinished = new HashSet<>();
    private @Nullable ZstdDecompressCtx zstd;

    /** Returns the decompressed size that a range states, or 0 if it states none. */
    public static long statedSize(Scheme scheme, ByteSource stored, long from, long length) {
        int width = scheme == Scheme.LZ4 ? Integer.BYTES : Long.BYTES;
        long size = length < width ? 0 : stored.slice(from, width).number(0, width);
        return scheme == Scheme.ZSTD && (int) size == ZSTD_MAGIC
                ? 0
                : Damage.atMost(size, Scratch.MAX_BYTES, "a decompressed size");
    }

    /** Decompresses a range into the scratch memory or, if it is larger than {@code heapBytes} and can be, as it is read. */
    public ByteSource open(Scheme scheme, ByteSource stored, long from, long length, Scratch scratch, int heapBytes) {
        long size = statedSize(scheme, stored, from, length);
        if (scheme != Scheme.ZSTD || size <= heapBytes) {
            return decompress(scheme, stored.slice(from, length), scratch);
        }
        ByteSource plain = new ZstdStream(stored, from + Long.BYTES, from + length, size, unfinished);
        if (size > length * BELIEVABLE_RATIO) {
            // The caller makes room for the stated size, so the last byte must be shown to exist.
            plain.slice(size - 1, 1);
        }
        return plain;
    }

    /** The result lives in the scratch memory, or in memory of its own. */
    public Slice decompress(Scheme scheme, Slice packed, Scratch scratch) {
        if (packed.length() == 0) {
            return packed;
        }
        try {
            return scheme == Scheme.LZ4 ? lz4(packed, scratch) : zstd(packed, scratch);
        } catch (LZ4Exception | ZstdException | IOException e) {
            throw new CorruptDataException(scheme + " data does not decompress: " + e.getMessage(), e);
        }
    }

    private static Slice lz4(Slice packed, Scratch scratch) {
        long size = packed.number(0, Integer.BYTES);
        check(size <= (long) packed.length() * BELIEVABLE_RATIO, "LZ4 data claims an impossible size");
        Slice block = packed.from(Integer.BYTES);
        byte[] plain = scratch.bytes(size);
        int actual = size == 0
                ? 0
                : Lz4.SAFE.decompress(block.array(), block.offset(), block.length(), plain, 0, (int) size);
        return checked(new Slice(plain, 0, actual), size);
    }

    private Slice zstd(Slice packed, Scratch scratch) throws IOException {
        // Early 2.0 files have a bare frame.
        if ((int) packed.number(0, Integer.BYTES) == ZSTD_MAGIC) {
            return stream(packed, Scratch.MAX_BYTES);
        }
        int size = Damage.atMost(packed.number(0, Long.BYTES), Scratch.MAX_BYTES, "a decompressed size");
        Slice frame = packed.from(Long.BYTES);
        if (size > ALWAYS_BELIEVABLE_BYTES && size > (long) frame.length() * BELIEVABLE_RATIO) {
            return checked(stream(frame, size), size);
        }
        if (zstd == null) {
            zstd = new ZstdDecompressCtx();
        }
        byte[] plain = scratch.bytes(size);
        int actual =
                size == 0 ? 0 : zstd.decompressByteArray(plain, 0, size, frame.array(), frame.offset(), frame.length());
        return checked(new Slice(plain, 0, actual), size);
    }

    private static Slice stream(Slice frame, int limit) throws IOException {
        try (InputStream in = new ZstdInputStreamNoFinalizer(
                new ByteArrayInputStream(frame.array(), frame.offset(), frame.length()))) {
            return Slice.of(in.readNBytes(limit));
        }
    }

    private static Slice checked(Slice plain, long statedSize) {
        check(plain.length() == statedSize, "compressed data is shorter than it claims");
        return plain;
    }

    @Override
    public void close() {
        if (zstd != null) {
            zstd.close();
            zstd = null;
        }
        try {
            for (ZstdStream stream : List.copyOf(unfinished)) {
                stream.stop();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Loads LZ4 on first use, avoiding its Unsafe variant, which damaged input can lead out of bounds. */
    private static final class Lz4 {
        static final LZ4SafeDecompressor SAFE = load();

        private static LZ4SafeDecompressor load() {
            try {
                return LZ4Factory.nativeInstance().safeDecompressor();
            } catch (LinkageError | AssertionError | UnsupportedOperationException noNativeLibrary) {
                return LZ4Factory.safeInstance().safeDecompressor();
            }
        }
    }
}
