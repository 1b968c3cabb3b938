package io.flinklance.internal.file.write.io;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import io.flinklance.internal.connector.model.Compression;
import java.util.Objects;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;
import org.jspecify.annotations.Nullable;

/** Compresses buffers in Lance's framing: the plain length, then the library's own output. */
public final class Compressor implements AutoCloseable {
    /** On buffers of a chunk's size, higher levels save little and take much longer. */
    private static final int DEFAULT_ZSTD_LEVEL = 2;

    private @Nullable ZstdCompressCtx zstd;

    public void compress(Compression compression, byte[] source, int from, int length, ByteBuilder out) {
        if (compression.scheme() == Compression.Scheme.LZ4) {
            LZ4Compressor lz4 = Lz4Holder.COMPRESSOR;
            out.putUnsigned(length, Integer.BYTES);
            int bound = lz4.maxCompressedLength(length);
            int start = out.extend(bound);
            out.resize(start + lz4.compress(source, from, length, out.array(), start, bound));
        } else {
            if (zstd == null) {
                zstd = new ZstdCompressCtx();
            }
            zstd.setLevel(Objects.requireNonNullElse(compression.level(), DEFAULT_ZSTD_LEVEL));
            out.putUnsigned(length, Long.BYTES);
            long bound = Zstd.compressBound(length);
            int start = out.extend(bound);
            out.resize(start + zstd.compressByteArray(out.array(), start, (int) bound, source, from, length));
        }
    }

    @Override
    public void close() {
        if (zstd != null) {
            zstd.close();
            zstd = null;
        }
    }

    /** Loads the library only when LZ4 is used. */
    private static final class Lz4Holder {
        static final LZ4Compressor COMPRESSOR = LZ4Factory.fastestInstance().fastCompressor();
    }
}
