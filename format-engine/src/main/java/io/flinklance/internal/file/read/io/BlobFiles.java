package io.flinklance.internal.file.read.io;

import io.flinklance.internal.store.ObjectStore;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Reads a data file and the blob files in the directory of the same name. It keeps the last of those open. */
public final class BlobFiles implements AutoCloseable {
    private final ObjectStore store;
    private final String directory;
    private final ByteSource dataFile;

    private final IntFunction<String> baseUri;
    private @Nullable FileBytes sideFile;
    private int sideFileId;

    public BlobFiles(ObjectStore store, String key, FileBytes file, IntFunction<String> baseUri) {
        this.store = store;
        this.directory = key.replaceFirst("\\.lance$", "");
        this.dataFile = new FileWindow(file, 0, file.size(), new Scratch());

        this.baseUri = baseUri;
    }

    public ByteSource dataFile() {
        return dataFile;
    }

    /** Returns a file of packed or dedicated blobs that is at least this long. The next call closes it. */
    public ByteSource sideFile(int blobId, long leastSize) {
        if (sideFile == null || sideFileId != blobId) {
            close();
            sideFile = new FileBytes(store.open(key(blobId), 0), ReadSizes.EXACT);
            sideFileId = blobId;
        }
        if (sideFile.size() < leastSize) {
            throw Damage.of("its blob file " + store.describe(key(blobId)) + " has " + sideFile.size() + " bytes, not "
                    + leastSize);
        }
        return sideFile;
    }

    /** The name spells the id in 32 binary digits, lowest first. */
    private String key(int blobId) {
        String digits = Long.toBinaryString(Integer.toUnsignedLong(Integer.reverse(blobId)) | (1L << Integer.SIZE));
        return directory + "/" + digits.substring(1) + ".blob";
    }

    /** Returns the full URI of an external blob. A base id of 0 means that the stored one is full already. */
    public String externalUri(int baseId, String storedUri) {
        return baseId == 0 ? storedUri : baseUri.apply(baseId).replaceFirst("/$", "") + "/" + storedUri;
    }

    @Override
    public void close() {
        if (sideFile != null) {
            sideFile.close();
            sideFile = null;
        }
    }
}
