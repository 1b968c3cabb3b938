package io.flinklance.internal.arrow;

import java.util.function.IntFunction;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;

/**
 * The memory of the batch that is being decoded. A file's metadata does not tell what its rows decode to, so a batch that
 * outgrows its room is given up and tried again with fewer rows. Decoders are checked only when a buffer grows or a large
 * value comes, which costs ordinary values nothing. It is not thread-safe.
 */
public final class BatchMemory {
    /** Batches aim at a quarter of this, since a buffer may be twice as large as its contents. */
    public static final long BATCH_BYTES = 16 << 20;

    private static final int STEP = 8;

    /** Ends an attempt of {@link #fit}. It has no stack trace, because it is never shown. */
    public static final class Overflow extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private Overflow() {
            super(null, null, false, false);
        }
    }

    private final BufferAllocator allocator;
    private final long batchBytes;
    private long rowBytes = Long.MAX_VALUE;
    private long room = Long.MAX_VALUE;
    private int trustedRows;
    /** The rows up to here did not fit one batch, so batches do not grow before they have passed them. */
    private long crowdedEnd;

    /** Creates memory without a limit, for reads that are not made through {@link #fit}. */
    public BatchMemory(BufferAllocator allocator) {
        this(allocator, BATCH_BYTES, Integer.MAX_VALUE);
    }

    public BatchMemory(BufferAllocator allocator, long batchBytes, int firstBatchRows) {
        this.allocator = allocator;
        this.batchBytes = batchBytes;
        this.trustedRows = firstBatchRows;
    }

    public BufferAllocator allocator() {
        return allocator;
    }

    /** Makes {@link #fit} refuse a larger row. Otherwise a row that is alone in its batch may have any size. */
    public void limitRows(long bytes) {
        rowBytes = Math.max(bytes, batchBytes);
    }

    /** Returns the most rows that the next batch is tried with. */
    public int trustedRows() {
        return trustedRows;
    }

    /**
     * Decodes at least one and at most {@code maxRows} rows.
     *
     * @param decode takes a number of rows, and frees what it took if it fails
     * @throws RowTooLargeException if the first row is over the limit of {@link #limitRows}
     */
    public <T> T fit(long firstRow, int maxRows, IntFunction<T> decode) {
        while (true) {
            int rows = Math.min(maxRows, trustedRows);
            room = rows == 1 ? rowBytes : batchBytes;
            try {
                T batch = decode.apply(rows);
                if (firstRow + rows >= crowdedEnd) {
                    trustedRows = (int) Math.max(trustedRows, Math.min(Integer.MAX_VALUE, (long) rows * STEP));
                }
                return batch;
            } catch (Overflow e) {
                if (rows == 1) {
                    throw new RowTooLargeException(rowBytes);
                }
                trustedRows = Math.max(1, rows / STEP);
                crowdedEnd = firstRow + rows;
            } finally {
                room = Long.MAX_VALUE;
            }
        }
    }

    /** Gives the batch up unless it has room for this many more bytes. */
    public void require(long bytes) {
        if (bytes > Math.max(0, room)) {
            throw new Overflow();
        }
    }

    /** Returns a buffer to replace one of {@code held} bytes. It has the needed size, and the wanted one if there is room. */
    public ArrowBuf grow(long held, long needed, long wanted) {
        require(needed - held);
        ArrowBuf larger = allocator.buffer(held + Math.min(wanted - held, room));
        room -= larger.capacity() - held;
        return larger;
    }
}
