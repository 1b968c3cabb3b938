package io.flinklance.internal.arrow;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.flinklance.CorruptDataException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.compression.AbstractCompressionCodec;
import org.apache.arrow.vector.compression.CompressionCodec;
import org.apache.arrow.vector.compression.CompressionUtil.CodecType;
import org.apache.arrow.vector.compression.NoCompressionCodec;
import org.apache.commons.compress.compressors.lz4.FramedLZ4CompressorInputStream;

/** Lets Arrow's IPC readers open files with compressed buffers, without trusting the lengths that they state. */
public enum IpcCodecs implements CompressionCodec.Factory {
    INSTANCE;

    @Override
    public CompressionCodec createCodec(CodecType type) {
        return type == CodecType.NO_COMPRESSION ? NoCompressionCodec.INSTANCE : new BufferDecompressor(type);
    }

    @Override
    public CompressionCodec createCodec(CodecType type, int level) {
        return createCodec(type);
    }

    private static final class BufferDecompressor extends AbstractCompressionCodec {
        private static final int PIECE_BYTES = 64 << 10;
        private static final int GROWTH = 8;

        private final CodecType type;

        BufferDecompressor(CodecType type) {
            this.type = type;
        }

        @Override
        protected ArrowBuf doCompress(BufferAllocator allocator, ArrowBuf plain) {
            throw new UnsupportedOperationException("only for reading");
        }

        @Override
        protected ArrowBuf doDecompress(BufferAllocator allocator, ArrowBuf compressed) {
            long length = readUncompressedLength(compressed);
            byte[] piece = new byte[PIECE_BYTES];
            ArrowBuf plain = allocator.getEmpty();
            try (InputStream in = open(new BufferInput(compressed))) {
                long size = 0;
                for (int count = in.read(piece); count >= 0; count = in.read(piece)) {
                    if (count > length - size) {
                        throw new IOException("it holds more than " + length + " bytes");
                    }
                    // The buffer grows with the bytes that really arrive, so a false length allocates little.
                    if (size + count > plain.capacity()) {
                        ArrowBuf larger = allocator.buffer(Math.min(length, GROWTH * (size + count)));
                        larger.setBytes(0, plain, 0, size);
                        plain.close();
                        plain = larger;
                    }
                    plain.setBytes(size, piece, 0, count);
                    size += count;
                }
                if (size != length) {
                    throw new IOException("it holds " + size + " bytes, not " + length);
                }
                plain.getReferenceManager().retain();
                return plain.writerIndex(size);
            } catch (IOException e) {
                String cause = e instanceof EOFException ? "it is cut short" : e.getMessage();
                throw new CorruptDataException("An Arrow buffer does not decompress: " + cause, e);
            } finally {
                plain.close();
            }
        }

        /** lz4-java is faster, but refuses the linked blocks that pyarrow writes. */
        private InputStream open(InputStream frame) throws IOException {
            return type == CodecType.ZSTD
                    ? new ZstdInputStreamNoFinalizer(frame)
                    : new FramedLZ4CompressorInputStream(frame);
        }

        @Override
        public CodecType getCodecType() {
            return type;
        }
    }

    /** Streams what follows the stated length in a compressed buffer, which may be larger than any array. */
    private static final class BufferInput extends InputStream {
        private final ArrowBuf buffer;
        private long position = Long.BYTES;

        BufferInput(ArrowBuf buffer) {
            this.buffer = buffer;
        }

        @Override
        public int read() {
            return position < buffer.writerIndex() ? buffer.getByte(position++) & 0xFF : -1;
        }

        @Override
        public int read(byte[] target, int offset, int length) {
            int count = (int) Math.min(length, buffer.writerIndex() - position);
            buffer.getBytes(position, target, offset, count);
            position += count;
            return count == 0 && length > 0 ? -1 : count;
        }
    }
}
