package io.flinklance.internal.table;

import com.github.luben.zstd.Zstd;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import org.apache.arrow.flatbuf.Block;
import org.apache.arrow.flatbuf.Buffer;
import org.apache.arrow.flatbuf.CompressionType;
import org.apache.arrow.flatbuf.Endianness;
import org.apache.arrow.flatbuf.Footer;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.RecordBatch;

/**
 * The Arrow IPC form of a deletion file: one batch of one 32-bit column. Arrow's file reader sizes
 * its allocations by the lengths in the file, so this goes through the metadata accessors instead.
 */
final class ArrowDeletionFile {
    private static final ByteBuffer MAGIC =
            StandardCharsets.US_ASCII.encode("ARROW1").asReadOnlyBuffer();
    private static final int CONTINUATION = -1;
    private static final long STORED_RAW = -1;
    /** Zstandard expands a byte to at most this many. */
    private static final long MAX_EXPANSION = 32 << 10;

    private ArrowDeletionFile() {}

    static int[] offsets(byte[] bytes, long physicalRows) throws IOException {
        ByteBuffer file = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        int magicAt = bytes.length - MAGIC.remaining();
        if (!part(file, magicAt, MAGIC.remaining()).equals(MAGIC)) {
            throw new IOException("it is not a whole Arrow file");
        }
        int footerLength = file.getInt(magicAt - Integer.BYTES);
        Footer footer = Footer.getRootAsFooter(part(file, (long) magicAt - Integer.BYTES - footerLength, footerLength));
        if (footer.recordBatchesLength() != 1) {
            throw new IOException("it has " + footer.recordBatchesLength() + " batches instead of one");
        }
        Block block = footer.recordBatches(0);
        ByteBuffer metadata = part(file, block.offset(), block.metaDataLength());
        metadata.position(metadata.getInt(0) == CONTINUATION ? 2 * Integer.BYTES : Integer.BYTES);
        RecordBatch batch = new RecordBatch();
        if (Message.getRootAsMessage(metadata).header(batch) == null || batch.buffersLength() != 2) {
            throw new IOException("its batch is not one plain column");
        }
        Buffer data = batch.buffers(1);
        if (batch.length() < 0 || batch.length() > Math.min(physicalRows, data.length() * MAX_EXPANSION)) {
            throw new IOException("it claims " + batch.length() + " rows");
        }
        int[] offsets = new int[Math.toIntExact(batch.length())];
        if (offsets.length > 0) {
            ByteBuffer stored = part(file, block.offset() + block.metaDataLength() + data.offset(), data.length());
            ByteBuffer values = batch.compression() == null ? stored : decompress(stored, batch);
            boolean bigEndian = footer.schema().endianness() == Endianness.Big;
            values.order(bigEndian ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
            values.asIntBuffer().get(offsets);
        }
        return offsets;
    }

    private static ByteBuffer decompress(ByteBuffer stored, RecordBatch batch) throws IOException {
        long length = stored.getLong();
        if (length == STORED_RAW) {
            return stored;
        }
        if (batch.compression().codec() != CompressionType.ZSTD || length > batch.length() * Integer.BYTES + 64) {
            throw new IOException("its column is not Zstandard data of the batch's length");
        }
        byte[] compressed = new byte[stored.remaining()];
        stored.get(compressed);
        return ByteBuffer.wrap(Zstd.decompress(compressed, Math.toIntExact(length)));
    }

    private static ByteBuffer part(ByteBuffer file, long offset, long length) {
        return file.slice(Math.toIntExact(offset), Math.toIntExact(length)).order(ByteOrder.LITTLE_ENDIAN);
    }
}
