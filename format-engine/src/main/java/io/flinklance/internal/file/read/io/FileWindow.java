package io.flinklance.internal.file.read.io;

import java.nio.ByteBuffer;

/** A buffer in a file, seen through a window of bounded size that slides as it is read. */
public final class FileWindow implements ByteSource {
    private final FileBytes file;
    private final long position;
    private final long size;
    private final Scratch memory;
    private final double firstDue;
    private final double lastDue;
    private Slice window = Slice.EMPTY;
    private long windowStart;
    private long aheadTo;
    private long announcedTo;
    private long fetchedTo;

    /** The start and the end are due when these shares of the file's rows have been read. */
    FileWindow(FileBytes file, long position, long size, Scratch memory, double firstDue, double lastDue) {
        file.checkRange(position, size);
        this.file = file;
        this.position = position;
        this.size = size;
        this.memory = memory;
        this.firstDue = firstDue;
        this.lastDue = lastDue;
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public void readAheadTo(long end) {
        aheadTo = Math.min(end, size);
    }

    @Override
    public Slice slice(long from, long length) {
        if (from < windowStart || length > windowEnd() - from) {
            slide(from, length);
        }
        return window.slice(from - windowStart, length);
    }

    private void slide(long from, long length) {
        checkRange(from, length);
        long wanted = Math.max(length, Math.min(aheadTo - from, file.windowBytes()));
        byte[] bytes = memory.bytes(wanted);
        int kept = held(from);
        if (kept > 0) {
            System.arraycopy(window.array(), (int) (from - windowStart), bytes, 0, kept);
        }
        window = Slice.EMPTY;
        fetch(from + kept, ByteBuffer.wrap(bytes, kept, (int) wanted - kept));
        window = new Slice(bytes, 0, (int) wanted);
        windowStart = from;
    }

    /** Large ranges go from the file straight into the target. */
    @Override
    public void copyTo(long from, ByteBuffer target) {
        int length = target.remaining();
        checkRange(from, length);
        int held = Math.min(length, held(from));
        if (held > 0) {
            target.put(window.array(), (int) (from - windowStart), held);
        }
        int rest = length - held;
        if (rest >= Math.min(aheadTo - from - held, file.windowBytes() / 4)) {
            fetch(from + held, target);
        } else if (rest > 0) {
            slice(from + held, rest).copyTo(0, target);
        }
    }

    /** From a remote store, the bytes that follow are on their way while these are decoded. */
    private void fetch(long from, ByteBuffer target) {
        if (file.sizes().inBackground() && target.hasRemaining()) {
            long start = from < fetchedTo ? from : Math.max(from, announcedTo);
            fetchedTo = from + target.remaining();
            announcedTo = Math.max(start, Math.max(aheadTo, fetchedTo));
            file.announceInPieces(position + start, announcedTo - start, due(start), due(announcedTo));
        }
        file.copyTo(position + from, target);
    }

    private double due(long at) {
        return firstDue + (lastDue - firstDue) * at / size;
    }

    /** Returns how many bytes from this position on are in the window. */
    private int held(long from) {
        return from >= windowStart && from < windowEnd() ? (int) (windowEnd() - from) : 0;
    }

    private long windowEnd() {
        return windowStart + window.length();
    }
}
