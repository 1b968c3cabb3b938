package io.flinklance.internal.file.read.io;

import io.flinklance.internal.store.ObjectStore;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads a data file and the blob files in the directory of the same name. It keeps the last of those open, and those that are expected. */
public final class BlobFiles implements AutoCloseable {
    /** Blob files have no metadata at their end. */
    private static final ReadSizes REMOTE_BLOBS =
            new ReadSizes(0, 0, ReadSizes.REMOTE.gap(), ReadSizes.REMOTE.request(), true);

    /** Where a blob lies in a blob file. */
    public record Extent(int blobId, long position, long size) {}

    private final ObjectStore store;
    private final String directory;
    private final ByteSource dataFile;

    private final IntFunction<String> baseUri;
    private final Map<Integer, FileBytes> expected = new ConcurrentHashMap<>();
    private @Nullable FileBytes sideFile;
    private int sideFileId;

    public BlobFiles(ObjectStore store, String key, FileBytes file, IntFunction<String> baseUri) {
        this.store = store;
        this.directory = key.replaceFirst("\\.lance$", "");
        this.dataFile = new FileWindow(file, 0, file.size(), new Scratch(), 0, 0);

        this.baseUri = baseUri;
    }

    public ByteSource dataFile() {
        return dataFile;
    }

    /** On a remote store, starts to fetch the blobs of one batch side by side. */
    public void expect(List<Extent> extents) {
        if (!store.isRemote()) {
            return;
        }
        close();
        Map<Integer, List<Extent>> byFile = extents.stream()
                .collect(Collectors.groupingBy(Extent::blobId, LinkedHashMap::new, Collectors.toList()));
        store.overlap().forEach(byFile.entrySet(), blobs -> {
            FileBytes file = open(blobs.getKey(), REMOTE_BLOBS);
            expected.put(blobs.getKey(), file);
            blobs.getValue().stream()
                    .filter(blob -> blob.position() >= 0 && blob.size() <= file.size() - blob.position())
                    .forEach(blob -> file.announceInPieces(blob.position(), blob.size(), 0, 0));
            file.requestAhead();
        });
    }

    /** Returns a file of packed or dedicated blobs that is at least this long. The next call may close it. */
    public ByteSource sideFile(int blobId, long leastSize) {
        FileBytes file = expected.get(blobId);
        if (file == null) {
            if (sideFile == null || sideFileId != blobId) {
                closeSideFile();
                sideFile = open(blobId, ReadSizes.EXACT);
                sideFileId = blobId;
            }
            file = sideFile;
        }
        if (file.size() < leastSize) {
            throw Damage.of("its blob file " + store.describe(key(blobId)) + " has " + file.size() + " bytes, not "
                    + leastSize);
        }
        return file;
    }

    private FileBytes open(int blobId, ReadSizes sizes) {
        return new FileBytes(store.open(key(blobId), 0), store.overlap(), sizes);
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
        expected.values().forEach(FileBytes::close);
        expected.clear();
        closeSideFile();
    }

    private void closeSideFile() {
        if (sideFile != null) {
            sideFile.close();
            sideFile = null;
        }
    }
}
