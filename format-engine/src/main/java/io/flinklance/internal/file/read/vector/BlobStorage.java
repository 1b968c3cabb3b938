package io.flinklance.internal.file.read.vector;

import io.flinklance.internal.file.read.io.ByteSource;

/** The places that the blob descriptors of one data file point at. */
public interface BlobStorage {
    /** Returns the data file itself. */
    ByteSource dataFile();

    /** A file of packed or dedicated blobs beside the data file, at least this long. The next call closes it. */
    ByteSource sideFile(int blobId, long leastSize);

    /** Returns the full URI of an external blob. A base id of 0 means that the stored one is full already. */
    String externalUri(int baseId, String storedUri);
}
