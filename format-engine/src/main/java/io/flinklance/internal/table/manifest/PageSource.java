package io.flinklance.internal.table.manifest;

import io.flinklance.CorruptDataException;
import java.io.IOException;
import java.util.List;
import java.util.UUID;

/** Reads the objects under {@link #DIRECTORY}, which hold what a root of revision 2 leaves out. */
public interface PageSource {
    String DIRECTORY = "_pages";

    /** Decodes the message of one object. */
    interface MessageDecoder<T> {
        T decode(byte[] message) throws IOException;
    }

    /** @throws io.flinklance.internal.store.ObjectNotFoundException if it is gone, as after its versions have expired */
    <T extends Cacheable> T read(String key, Class<T> type, MessageDecoder<T> decoder);

    /** Whether requests are slow enough for {@link #prefetch} to be worth calling. */
    boolean loadsAhead();

    /** Loads some objects side by side, for the reads that follow. Those report any failure. */
    <T extends Cacheable> void prefetch(List<String> keys, Class<T> type, MessageDecoder<T> decoder);

    /** Returns the error for an object that contradicts what refers to it. */
    CorruptDataException damaged(String key, IOException cause);

    static String newKey(String extension) {
        return DIRECTORY + "/" + UUID.randomUUID().toString().replace("-", "") + extension;
    }
}
