package io.flinklance.internal.table.group;

import io.flinklance.CorruptDataException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FileTable;
import io.flinklance.internal.table.manifest.FileTableCodec;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.GroupSegment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/**
 * Reads and writes one table's group manifests. A file is a {@code ColumnManifest} message, its
 * CRC-32C, the format revision and a magic number.
 */
public final class GroupManifests implements AutoCloseable {
    private static final int FOOTER_BYTES = 12;
    private static final int REVISION = 1;
    /** The bytes spell "LCGM". */
    private static final int MAGIC = 0x4D47434C;

    private final ObjectStore store;
    private final GroupCache cache;
    private final LongAdder hits = new LongAdder();
    private final LongAdder misses = new LongAdder();

    public GroupManifests(ObjectStore store, GroupCache cache) {
        this.store = store;
        this.cache = cache;
    }

    public FileTable load(String key) {
        String file = store.describe(key);
        AtomicBoolean loaded = new AtomicBoolean();
        FileTable table = cache.get(file, () -> {
            loaded.set(true);
            return decode(store.get(key), file);
        });
        (loaded.get() ? misses : hits).increment();
        return table;
    }

    /** Returns the keys of every object that makes up the group, oldest first. */
    public List<String> keysOf(GroupRef group) {
        if (group.path().isEmpty()) {
            return List.of();
        }
        Stream<String> earlier = load(group.path()).segments().stream().map(GroupSegment::path);
        return Stream.concat(earlier, Stream.of(group.path())).toList();
    }

    /** Names {@code file} in every failure. */
    public static FileTable decode(byte[] bytes, String file) {
        try {
            ByteBuffer buffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
            int length = bytes.length - FOOTER_BYTES;
            if (length < 0 || buffer.getInt(length + 8) != MAGIC) {
                throw new IOException("it does not end with a group manifest's footer");
            }
            if (buffer.getInt(length + 4) != REVISION) {
                throw new UnsupportedFeatureException(
                        "it has format revision " + buffer.getInt(length + 4) + "; upgrade flink-lance");
            }
            if (buffer.getInt(length) != checksum(bytes, length)) {
                throw new IOException("its checksum does not match");
            }
            return FileTableCodec.decode(bytes, length);
        } catch (IOException e) {
            throw damaged(file, e);
        } catch (UnsupportedFeatureException e) {
            throw new UnsupportedFeatureException("Cannot read " + file + ": " + e.getMessage() + ".", e);
        }
    }

    static byte[] withFooter(byte[] message) {
        int length = message.length;
        byte[] bytes = Arrays.copyOf(message, length + FOOTER_BYTES);
        ByteBuffer.wrap(bytes, length, FOOTER_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(checksum(bytes, length))
                .putInt(REVISION)
                .putInt(MAGIC);
        return bytes;
    }

    static String newKey(int groupId) {
        return String.format(Locale.ROOT, "%s/group_%04d/%s.manifest", GroupRef.DIRECTORY, groupId, UUID.randomUUID());
    }

    List<DataFile> filesOf(FileTable table, String key, long fragmentId) {
        try {
            return table.filesOf(fragmentId);
        } catch (IOException e) {
            throw damaged(store.describe(key), e);
        }
    }

    /** Counts the reads through this handle that the cache answered. */
    public long hits() {
        return hits.sum();
    }

    /** Counts the reads through this handle that went to the store. */
    public long misses() {
        return misses.sum();
    }

    /** Returns the size of the whole cache, which other handles may share. */
    public long cachedBytes() {
        return cache.bytes();
    }

    private static int checksum(byte[] bytes, int length) {
        CRC32C checksum = new CRC32C();
        checksum.update(bytes, 0, length);
        return (int) checksum.getValue();
    }

    private static CorruptDataException damaged(String file, IOException cause) {
        return new CorruptDataException(
                "Group manifest " + file + " is damaged: " + cause.getMessage()
                        + ". Restore it from a copy; columns of other groups can still be read.",
                cause);
    }

    @Override
    public void close() {
        cache.close();
    }
}
