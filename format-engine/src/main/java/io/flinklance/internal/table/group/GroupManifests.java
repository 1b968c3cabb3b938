package io.flinklance.internal.table.group;

import io.flinklance.CorruptDataException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.store.Ahead;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.store.RandomAccessObject;
import io.flinklance.internal.table.manifest.Cacheable;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FileTable;
import io.flinklance.internal.table.manifest.GroupManifest;
import io.flinklance.internal.table.manifest.GroupManifest.EntryBlock;
import io.flinklance.internal.table.manifest.GroupManifestCodec;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.GroupSegment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.roaringbitmap.RoaringBitmap;

/** Reads one table's group manifests through the cache: a small one whole, and a large one block by block. */
public final class GroupManifests implements AutoCloseable {
    /** The first request takes a manifest of up to this size whole, and otherwise this much of its end. */
    private static final int FIRST_READ_BYTES = 32 << 10;

    private final ObjectStore store;
    private final GroupCache cache;
    private final LongAdder hits = new LongAdder();
    private final LongAdder misses = new LongAdder();

    private interface Decoding<T> {
        T run() throws IOException;
    }

    public GroupManifests(ObjectStore store, GroupCache cache) {
        this.store = store;
        this.cache = cache;
    }

    /** The group must have files. */
    public GroupManifest load(GroupRef group) {
        return load(group.path(), group.sizeBytes());
    }

    /** @param sizeBytes 0 if it is not known, as in a root of revision 1 */
    GroupManifest load(String key, long sizeBytes) {
        return cached(key, "", GroupManifest.class, () -> {
            if (sizeBytes <= FIRST_READ_BYTES) {
                byte[] whole = store.get(key);
                return GroupManifestCodec.decode(whole, whole.length);
            }
            byte[] tail = read(key, sizeBytes, sizeBytes - FIRST_READ_BYTES, FIRST_READ_BYTES);
            long needed = GroupManifestCodec.tailLength(tail, sizeBytes);
            if (needed > tail.length) {
                tail = read(key, sizeBytes, sizeBytes - needed, Math.toIntExact(needed));
            }
            return GroupManifestCodec.decode(tail, sizeBytes);
        });
    }

    FileTable load(String key, GroupManifest manifest, EntryBlock block) {
        FileTable only = manifest.onlyBlock();
        return only != null
                ? only
                : cached(
                        key,
                        "#" + block.offset(),
                        FileTable.class,
                        () -> GroupManifestCodec.decode(
                                block, read(key, manifest.sizeBytes(), block.offset(), block.length())));
    }

    private byte[] read(String key, long sizeBytes, long position, int length) {
        try (RandomAccessObject object = store.open(key, sizeBytes)) {
            ByteBuffer bytes = ByteBuffer.allocate(length);
            object.read(position, bytes);
            return bytes.array();
        }
    }

    private <T extends Cacheable> T cached(String key, String part, Class<T> type, Decoding<T> decoding) {
        String file = store.describe(key);
        AtomicBoolean loaded = new AtomicBoolean();
        T value = cache.get(file + part, type, () -> {
            loaded.set(true);
            return naming(file, decoding);
        });
        (loaded.get() ? misses : hits).increment();
        return value;
    }

    /** Returns every object that makes up the group, oldest first, with its current manifest as the last. */
    List<GroupSegment> segmentsOf(GroupRef group) {
        return group.path().isEmpty() ? new ArrayList<>() : segmentsOf(group, load(group));
    }

    private static List<GroupSegment> segmentsOf(GroupRef group, GroupManifest head) {
        List<EntryBlock> blocks = head.blocks();
        List<GroupSegment> segments = new ArrayList<>(head.segments());
        segments.add(new GroupSegment(
                group.path(),
                head.sizeBytes(),
                blocks.isEmpty() ? 1 : blocks.get(0).firstId(),
                blocks.isEmpty() ? 0 : blocks.get(blocks.size() - 1).lastId()));
        return segments;
    }

    /** Returns a reader of each object of a group that has files, newest first. */
    List<SegmentReader> readersOf(GroupRef group) {
        GroupManifest head = load(group);
        List<SegmentReader> readers = new ArrayList<>();
        for (GroupSegment segment : segmentsOf(group, head)) {
            readers.add(new SegmentReader(this, segment, segment.path().equals(group.path()) ? head : null));
        }
        Collections.reverse(readers);
        return readers;
    }

    /** Returns the keys of every object that makes up the group, oldest first. */
    public List<String> keysOf(GroupRef group) {
        return segmentsOf(group).stream().map(GroupSegment::path).toList();
    }

    /** On a remote store, loads the current manifests of these groups side by side, for the reads that follow. */
    public void prefetch(Collection<GroupRef> groups) {
        if (overlap().isParallel()) {
            overlap()
                    .prefetch(
                            groups.stream()
                                    .filter(group ->
                                            !group.path().isEmpty() && !cache.has(store.describe(group.path())))
                                    .toList(),
                            this::load);
        }
    }

    Overlap overlap() {
        return store.overlap();
    }

    /** Adds the ids of the fragments that have entries in the segments themselves. */
    void addFragmentIds(Collection<GroupSegment> segments, RoaringBitmap ids) {
        List<Supplier<long[]>> blocks = new ArrayList<>();
        overlap()
                .map(segments, segment -> Map.entry(segment.path(), load(segment.path(), segment.sizeBytes())))
                .forEach(loaded -> loaded.getValue()
                        .blocks()
                        .forEach(block -> blocks.add(() ->
                                load(loaded.getKey(), loaded.getValue(), block).fragmentIds())));
        try (Ahead<long[]> found = overlap().ahead(blocks.iterator(), Supplier::get)) {
            found.forEachRemaining(some -> Arrays.stream(some).forEach(id -> ids.add((int) id)));
        }
    }

    /** Decodes every entry of a whole object, and names {@code file} in every failure. */
    public static GroupManifest decode(byte[] bytes, String file) {
        return naming(file, () -> {
            GroupManifest manifest = GroupManifestCodec.decode(bytes, bytes.length);
            for (EntryBlock block : manifest.blocks()) {
                int start = (int) block.offset();
                FileTable entries = manifest.onlyBlock() != null
                        ? manifest.onlyBlock()
                        : GroupManifestCodec.decode(block, Arrays.copyOfRange(bytes, start, start + block.length()));
                for (int i = 0; i < entries.fragmentCount(); i++) {
                    entries.filesAt(i);
                }
            }
            return manifest;
        });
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

    private static <T> T naming(String file, Decoding<T> decoding) {
        try {
            return decoding.run();
        } catch (IOException e) {
            throw damaged(file, e);
        } catch (UnsupportedFeatureException e) {
            throw new UnsupportedFeatureException("Cannot read " + file + ": " + e.getMessage() + ".", e);
        }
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
