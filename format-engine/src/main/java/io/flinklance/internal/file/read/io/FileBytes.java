package io.flinklance.internal.file.read.io;

import io.flinklance.StorageException;
import io.flinklance.internal.store.RandomAccessObject;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Fetches the bytes of one open file. Ranges that are given to {@link #announce} and lie close together are
 * fetched in one request: when the first of them is taken or, from a remote store, in the background as memory allows.
 */
public final class FileBytes implements ByteSource, AutoCloseable {
    /** The windows of all columns share this much, and ranges that are requested but not yet taken as much again. */
    private static final int BUDGET_BYTES = 32 << 20;

    private static final int SMALLEST_WINDOW = 8 << 10;

    /** These bytes may still be on their way. They are on the heap, so a request may be abandoned. */
    private record Requested(Slice bytes, CompletableFuture<Void> arrival) {
        Slice await() {
            try {
                arrival.get();
                return bytes;
            } catch (ExecutionException e) {
                throw e.getCause() instanceof RuntimeException cause
                        ? cause
                        : new StorageException("A read failed: " + e.getCause(), e);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new StorageException("Interrupted while reading a data file.", e);
            }
        }
    }

    private final RandomAccessObject object;
    private final ReadSizes sizes;
    private final long size;
    private final Slice tail;
    private final NavigableMap<Long, Long> announcedEnds = new TreeMap<>();
    private final NavigableMap<Long, Requested> requested = new TreeMap<>();
    private final Decompressor decompressor = new Decompressor();
    private long requestedBytes;
    private int budget = BUDGET_BYTES;
    private int columns;

    public FileBytes(RandomAccessObject object, ReadSizes sizes) {
        this.object = object;
        this.sizes = sizes;
        this.size = object.size();
        this.tail = Slice.of(new byte[(int) Math.min(size, sizes.tail())]);
        read(tailStart(), ByteBuffer.wrap(tail.array()));
    }

    @Override
    public long size() {
        return size;
    }

    public Decompressor decompressor() {
        return decompressor;
    }

    public void announce(long position, long length) {
        checkRange(position, length);
        if (length > 0 && position < tailStart() && !requested.containsKey(position)) {
            announcedEnds.put(position, position + length);
        }
    }

    /** Takes a range, announced or not. The result stays valid. */
    @Override
    public Slice slice(long position, long length) {
        checkRange(position, length);
        if (length == 0) {
            return Slice.EMPTY;
        }
        if (position >= tailStart()) {
            return tail.slice(position - tailStart(), length);
        }
        Requested range = take(position);
        if (range == null || range.bytes().length() < length) {
            announcedEnds.put(position, position + length);
            request(position, position + length);
            range = Objects.requireNonNull(take(position));
        }
        requestAhead();
        return range.await().slice(0, length);
    }

    /** Uses what has been requested of the range, and reads the rest straight into the target. */
    @Override
    public void copyTo(long position, ByteBuffer target) {
        long end = position + target.remaining();
        checkRange(position, target.remaining());
        if (position >= tailStart()) {
            tail.copyTo(position - tailStart(), target);
            return;
        }
        announcedEnds.subMap(position, end).clear();
        while (target.hasRemaining()) {
            long at = end - target.remaining();
            Requested range = take(at);
            if (range == null) {
                Long next = requested.higherKey(at);
                int count = (int) (Math.min(end, next == null ? end : next) - at);
                read(at, target.slice(target.position(), count));
                target.position(target.position() + count);
            } else {
                int count = Math.min(target.remaining(), range.bytes().length());
                target.put(range.await().array(), range.bytes().offset(), count);
                hold(at + count, new Requested(range.bytes().from(count), range.arrival()));
            }
        }
    }

    /** On a remote store, starts on the announced ranges in file order, which is about the order of their rows. */
    void requestAhead() {
        while (sizes.inBackground() && !announcedEnds.isEmpty()) {
            Map.Entry<Long, Long> first = announcedEnds.firstEntry();
            if (first.getValue() - first.getKey() > budget - requestedBytes
                    || requestedBytes > budget - windowBytes() / 2) {
                return;
            }
            request(first.getKey(), first.getValue());
        }
    }

    /** Requests an announced range together with its neighbours. */
    private void request(long position, long positionEnd) {
        long limit = Math.min(sizes.request(), budget - requestedBytes);
        long start = position;
        long end = positionEnd;
        long last = position;
        for (Map.Entry<Long, Long> next : announcedEnds.tailMap(position, false).entrySet()) {
            if (next.getKey() - end > sizes.gap() || next.getValue() - start > limit) {
                break;
            }
            last = next.getKey();
            end = Math.max(end, next.getValue());
        }
        for (Map.Entry<Long, Long> previous :
                announcedEnds.headMap(position, false).descendingMap().entrySet()) {
            if (start - previous.getValue() > sizes.gap()
                    || end - previous.getKey() > limit
                    || previous.getValue() > end) {
                break;
            }
            start = previous.getKey();
        }
        Slice bytes = Slice.of(new byte[Damage.atMost(end - start, Scratch.MAX_BYTES, "a buffer's size")]);
        CompletableFuture<Void> arrival = CompletableFuture.completedFuture(null);
        if (sizes.inBackground()) {
            arrival = object.readAsync(start, ByteBuffer.wrap(bytes.array()));
        } else {
            read(start, ByteBuffer.wrap(bytes.array()));
        }
        Map<Long, Long> covered = announcedEnds.subMap(start, true, last, true);
        for (Map.Entry<Long, Long> range : covered.entrySet()) {
            hold(
                    range.getKey(),
                    new Requested(bytes.slice(range.getKey() - start, range.getValue() - range.getKey()), arrival));
        }
        covered.clear();
    }

    private void hold(long position, Requested range) {
        if (range.bytes().length() > 0) {
            take(position);
            requested.put(position, range);
            requestedBytes += range.bytes().length();
        }
    }

    private @Nullable Requested take(long position) {
        Requested range = requested.remove(position);
        if (range != null) {
            requestedBytes -= range.bytes().length();
        }
        return range;
    }

    private void read(long position, ByteBuffer target) {
        if (target.hasRemaining()) {
            object.read(position, target);
        }
    }

    private long tailStart() {
        return size - tail.length();
    }

    /** Leaves this file its share of the memory for reading ahead, when it is one of several that are read together. */
    public void shareMemory(int files) {
        budget = BUDGET_BYTES / files;
    }

    /** Counts columns that are being read, which share the memory for windows. */
    public void addColumns(int count) {
        columns += count;
    }

    int windowBytes() {
        return Math.max(SMALLEST_WINDOW, Math.min(sizes.request(), budget / Math.max(1, columns)));
    }

    ReadSizes sizes() {
        return sizes;
    }

    @Override
    public void close() {
        decompressor.close();
        object.close();
    }
}
