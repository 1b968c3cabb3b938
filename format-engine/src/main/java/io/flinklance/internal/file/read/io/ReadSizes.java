package io.flinklance.internal.file.read.io;

import io.flinklance.internal.store.ObjectStore;

/**
 * Says how much to fetch at a time.
 *
 * @param tail what the first request takes from the end of a file
 * @param whole the first request takes a file of up to this size whole
 * @param gap the most unwanted bytes worth fetching to save a request
 * @param request the most that one request fetches ahead of need
 * @param inBackground whether requests are slow enough to be started before their bytes are needed
 */
public record ReadSizes(int tail, int whole, int gap, int request, boolean inBackground) {
    /** Local reads are small enough to stay in the CPU's cache until they are decoded. */
    public static final ReadSizes LOCAL = new ReadSizes(8 << 10, 8 << 10, 4 << 10, 256 << 10, false);

    public static final ReadSizes REMOTE = new ReadSizes(256 << 10, 1 << 20, 256 << 10, 4 << 20, true);

    public static final ReadSizes EXACT = new ReadSizes(0, 0, 0, 0, false);

    /** The files that are taken whole stay in memory while they are read, and those of one reader share this much. */
    private static final int WHOLE_FILES_BYTES = 32 << 20;

    public static ReadSizes of(ObjectStore store) {
        return store.isRemote() ? REMOTE : LOCAL;
    }

    /** Returns the sizes for each of so many files that are open together. */
    public ReadSizes sharedBy(int files) {
        return new ReadSizes(tail, Math.min(whole, WHOLE_FILES_BYTES / files), gap, request, inBackground);
    }

    /** Returns what the first request takes of a file. */
    public int firstRequest(long fileSize) {
        return (int) (fileSize <= whole ? fileSize : Math.min(fileSize, tail));
    }
}
