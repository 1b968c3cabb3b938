package io.flinklance.internal.table.mutate.key;

import io.flinklance.CorruptDataException;
import io.flinklance.internal.store.Ahead;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.RandomAccessObject;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Reads {@linkplain KeyLog key logs} one after the other, with their next blocks under way. For one thread. */
public final class KeyLogReader implements AutoCloseable {
    /** So many blocks as are under way at once take 20 MiB. */
    private static final long BLOCK_BYTES = (long) KeyLog.ENTRY_BYTES << 15;

    private final ObjectStore store;
    private final Ahead<StoredLog> sizes;
    private final Ahead<LogBlock> blocks;

    /** @param size in bytes, or 0 if it is not known */
    public record StoredLog(String key, long size) {}

    /** Whole entries, with the header before them if they are the first, and the checksum after them if the last. */
    private record LogRange(StoredLog log, long from, long to) {}

    private record LogBlock(LogRange range, ByteBuffer bytes) {}

    public KeyLogReader(ObjectStore store, List<StoredLog> logs) {
        this.store = store;
        this.sizes = store.overlap().ahead(logs.iterator(), this::withSize);
        this.blocks = store.overlap().ahead(new LogRanges(), this::fetch);
    }

    private StoredLog withSize(StoredLog log) {
        long size = store.sizeOf(log.key(), log.size());
        if (size % KeyLog.ENTRY_BYTES != KeyLog.sizeOf(0)) {
            throw damaged(log, "its size is wrong");
        }
        return new StoredLog(log.key(), size);
    }

    private LogBlock fetch(LogRange range) {
        ByteBuffer bytes = KeyLog.buffer((int) (range.to() - range.from()));
        try (RandomAccessObject object =
                store.open(range.log().key(), range.log().size())) {
            object.read(range.from(), bytes);
        } catch (CorruptDataException e) {
            throw damaged(range.log(), "it is cut short");
        }
        return new LogBlock(range, bytes.flip());
    }

    /** Visits the entries of the next log. Damage may show only after some have been visited. */
    public void readNext(KeyLog.EntryVisitor visitor) {
        readNext((high, low, stream) -> {}, visitor);
    }

    /** @param soon sees each few entries before the visitor does */
    public void readNext(KeyLog.EntryVisitor soon, KeyLog.EntryVisitor visitor) {
        CRC32C checksum = new CRC32C();
        while (true) {
            LogBlock block = blocks.next();
            StoredLog log = block.range().log();
            ByteBuffer bytes = block.bytes();
            if (block.range().from() == 0 && bytes.getInt() != KeyLog.HEADER) {
                throw damaged(log, "it is no key log, or one of a newer release");
            }
            while (bytes.remaining() >= KeyLog.ENTRY_BYTES) {
                int start = bytes.position();
                visitSome(bytes, soon);
                visitSome(bytes.position(start), visitor);
            }
            checksum.update(bytes.duplicate().flip());
            if (block.range().to() == log.size()) {
                if (bytes.getInt() != (int) checksum.getValue()) {
                    throw damaged(log, "its checksum is wrong");
                }
                return;
            }
        }
    }

    private static void visitSome(ByteBuffer bytes, KeyLog.EntryVisitor visitor) {
        for (int i = 0; i < KeyTable.WARM_KEYS && bytes.remaining() >= KeyLog.ENTRY_BYTES; i++) {
            int stream = bytes.getInt();
            visitor.accept(bytes.getLong(), bytes.getLong(), stream);
        }
    }

    private CorruptDataException damaged(StoredLog log, String cause) {
        return new CorruptDataException("Key log " + store.describe(log.key()) + " is damaged: " + cause
                + ". Restart the job from an earlier checkpoint.");
    }

    @Override
    public void close() {
        try (sizes) {
            blocks.close();
        }
    }

    private final class LogRanges implements Iterator<LogRange> {
        private @Nullable LogRange unfinished;

        @Override
        public boolean hasNext() {
            return unfinished != null || sizes.hasNext();
        }

        @Override
        public LogRange next() {
            StoredLog log = unfinished == null ? sizes.next() : unfinished.log();
            long from = unfinished == null ? 0 : unfinished.to();
            long to = Math.max(from, Integer.BYTES) + BLOCK_BYTES;
            LogRange range = new LogRange(log, from, to + Integer.BYTES >= log.size() ? log.size() : to);
            unfinished = range.to() == log.size() ? null : range;
            return range;
        }
    }
}
