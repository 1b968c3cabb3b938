package io.flinklance.internal.file.read.io;

import java.nio.ByteBuffer;

/** A buffer in a file, seen through a window of bounded size that slides as it is read. */
public final class FileWindow implements ByteSource {
    private final FileBytes file;
    private final long position;
    private final long size;
    private final Scratch memory;
    private Slice window = Slice.EMPTY;
    private long windowStart;
    private long aheadTo;
    private long announcedTo;

    public FileWindow(FileBytes file, long position, long size, Scratch memory) {
        file.checkRange(position, size);
        this.file = file;
        this.position = position;
        this.size = size;
        this.memory = memory;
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

    /** From a remote store, the next window's bytes are on their way while these are decoded. */
    private void fetch(long from, ByteBuffer target) {
        long end = from + target.remaining();
        file.copyTo(position + from, target);
        if (file.sizes().inBackground()) {
            announcedTo = Math.max(announcedTo, end);
            if (announcedTo < Math.min(aheadTo, end + file.windowBytes())) {
                long length = Math.min(aheadTo - announcedTo, file.windowBytes());
                file.announce(position + announcedTo, length);
                announcedTo += length;
            }
            file.requestAhead();
        }
    }

    /** Returns how many bytes from this position on are in the window. */
    private int held(long from) {
        return from >= windowStart && from < windowEnd() ? (int) (windowEnd() - from) : 0;
    }

    private long windowEnd() {
        return windowStart + window.length();
    }
}
