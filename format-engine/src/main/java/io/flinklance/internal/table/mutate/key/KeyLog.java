package io.flinklance.internal.table.mutate.key;

import io.flinklance.internal.connector.model.RowTargets;
import io.flinklance.internal.store.ObjectWriter;
import io.flinklance.internal.store.Uploads;
import io.flinklance.internal.table.mutate.Staging;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32C;

/**
 * A side file that names, in order, the key of each row that a writer wrote and each key that it removed.
 *
 * <p>It is the bytes {@code LKL} and a format version, then entries of a 32-bit stream number and a 128-bit
 * digest, then the CRC-32C of all that; little-endian. A stream is the writer's rows of one schema.
 */
public final class KeyLog {
    /** The stream number of a key that was removed, and so has no row. */
    public static final int REMOVAL = -1;

    static final int HEADER = 'L' | ('K' << 8) | ('L' << 16) | (1 << 24);
    static final int ENTRY_BYTES = Integer.BYTES + 2 * Long.BYTES;

    private KeyLog() {}

    /** Takes one entry. */
    public interface EntryVisitor {
        void accept(long high, long low, int stream);
    }

    /** Writes a log of some rows' keys as one stream, and returns its key in the store. */
    public static String write(Uploads uploads, RowTargets keys, int[] rows) {
        try (EntryWriter log = new EntryWriter(uploads)) {
            for (int row : rows) {
                log.add(keys.high(row), keys.low(row), 0);
            }
            return log.finish();
        }
    }

    public static long sizeOf(long entries) {
        return entries * ENTRY_BYTES + 2 * Integer.BYTES;
    }

    static ByteBuffer buffer(int capacity) {
        return ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Writes a new log. Closing it unfinished discards it. */
    public static final class EntryWriter implements AutoCloseable {
        private final String key = Staging.newKey(".keys");
        private final ObjectWriter out;
        private final ByteBuffer block = buffer(1 << 16).putInt(HEADER);
        private final CRC32C checksum = new CRC32C();

        private long entries;

        public EntryWriter(Uploads uploads) {
            this.out = uploads.create(key);
        }

        public void add(long high, long low, int stream) {
            if (block.remaining() < ENTRY_BYTES) {
                flush();
            }
            block.putInt(stream).putLong(high).putLong(low);
            entries++;
        }

        /** Returns the size that the log has once it is finished. */
        public long sizeInBytes() {
            return sizeOf(entries);
        }

        /** Returns the log's key in the store. */
        public String finish() {
            flush();
            out.write(block.putInt((int) checksum.getValue()).flip());
            out.finish();
            return key;
        }

        private void flush() {
            checksum.update(block.flip());
            out.write(block.flip());
            block.clear();
        }

        @Override
        public void close() {
            out.close();
        }
    }
}
