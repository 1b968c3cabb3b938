package io.flinklance.internal.store.remote;

import io.flinklance.internal.store.ObjectInfo;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The primitive requests to one bucket or container. Names are whole, from the bucket's root.
 *
 * <p>Each method makes one attempt, gives way to an interrupt, and reports trouble as a {@link RequestFailure}. {@link
 * RemoteStore} repeats requests, so the client's own retries must be off. A bucket is thread-safe.
 */
public interface Bucket {
    /** The most names that {@link #deleteBatch} is given. */
    int BATCH_NAMES = 250;

    /** An object as {@link #head} finds it, under its whole name, and the id that it was written with. */
    record Head(ObjectInfo info, @Nullable String writeId) {}

    /**
     * One page of a listing, in the server's order and with whole names.
     *
     * @param directories each with its closing slash
     * @param continuation asks for the next page, and is null on the last
     */
    record ListedPage(
            List<ObjectInfo> objects,
            List<String> directories,
            @Nullable String continuation) {}

    /** An object that is sent in parts, several at a time. */
    interface PartUpload {
        /** Sends the first {@code length} bytes as a part, numbered from 1, and returns its receipt. */
        String putPart(int number, byte[] data, int length);

        /** Makes the parts one visible object. The receipts are in the order of their numbers. */
        void complete(List<String> receipts);

        void abort();
    }

    /** Reads a whole object. A reply that is cut short is a failure. */
    byte[] get(String name);

    /** Fills what remains of the buffer, which is not empty, with the bytes from {@code position} on. */
    void read(String name, long position, ByteBuffer target);

    Head head(String name);

    /** Creates or replaces an object with the first {@code length} bytes. */
    void put(String name, byte[] data, int length);

    /** Creates an object unless it exists, and stores the id with it. */
    void putIfAbsent(String name, byte[] data, String writeId);

    /** Starts an object that will carry the id once it is complete. */
    PartUpload startUpload(String name, String writeId);

    /**
     * Lists what lies directly below a prefix, which is empty or ends with a slash.
     *
     * @param startAfter is null unless the service {@link #startsAfter}
     */
    ListedPage list(String prefix, @Nullable String startAfter, @Nullable String continuation, int maxNames);

    /** Whether a listing can start after a name. Otherwise the store skips the names before it. */
    boolean startsAfter();

    /** Whether the service is known to list in no order. The order of all others is checked. */
    default boolean isKnownUnordered() {
        return false;
    }

    /** Removes an object. It may report one that does not exist as absent. */
    void delete(String name);

    /** Removes objects with one request, and returns the names of those that may remain, to be removed singly. */
    List<String> deleteBatch(List<String> names);
}
