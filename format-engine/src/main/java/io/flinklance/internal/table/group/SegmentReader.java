package io.flinklance.internal.table.group;

import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FileTable;
import io.flinklance.internal.table.manifest.GroupManifest;
import io.flinklance.internal.table.manifest.GroupManifest.EntryBlock;
import io.flinklance.internal.table.manifest.GroupSegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Looks fragments up in one object of a group. It holds the last block that it used, so that a pass by rising id loads
 * each block once even if the cache is too small for it.
 */
final class SegmentReader {
    private static final int BLOCKS_AHEAD = 4;

    private final GroupManifests manifests;
    private final GroupSegment segment;
    private @Nullable GroupManifest manifest;
    private @Nullable EntryBlock block;
    private @Nullable FileTable entries;

    /** The blocks for the ids within these bounds have been asked for ahead. */
    private long fetchedFrom;

    private long fetchedTo = -1;

    SegmentReader(GroupManifests manifests, GroupSegment segment, @Nullable GroupManifest loaded) {
        this.manifest = loaded;
        this.manifests = manifests;
        this.segment = segment;
    }

    private GroupManifest manifest() {
        if (manifest == null) {
            manifest = manifests.load(segment.path(), segment.sizeBytes());
        }
        return manifest;
    }

    /** Whether a look-up needs a block that has not been asked for ahead. */
    boolean lacks(long fragmentId) {
        return covers(fragmentId) && (fragmentId < fetchedFrom || fragmentId > fetchedTo);
    }

    boolean covers(long fragmentId) {
        return fragmentId >= segment.minFragmentId() && fragmentId <= segment.maxFragmentId();
    }

    /** Loads the block of a fragment into the cache, and the next few too once a pass has gone by rising id. */
    void prefetch(long fragmentId) {
        int count = fetchedTo >= 0 && fragmentId >= fetchedFrom ? BLOCKS_AHEAD : 1;
        fetchedFrom = fragmentId;
        fetchedTo = segment.maxFragmentId();
        GroupManifest loaded = manifest();
        List<EntryBlock> blocks = loaded.blocks().stream()
                .filter(each -> each.lastId() >= fragmentId)
                .limit(count)
                .toList();
        if (!blocks.isEmpty()) {
            fetchedTo = blocks.get(blocks.size() - 1).lastId();
            manifests.overlap().forEach(blocks, each -> manifests.load(segment.path(), loaded, each));
        }
    }

    List<DataFile> filesOf(long fragmentId) {

        EntryBlock wanted = covers(fragmentId) ? manifest().blockOf(fragmentId) : null;
        if (wanted == null) {
            return List.of();
        }
        if (entries == null || !wanted.equals(block)) {
            entries = manifests.load(segment.path(), manifest(), wanted);
            block = wanted;
        }
        return manifests.filesOf(entries, segment.path(), fragmentId);
    }

    /** Takes a fragment's entries from some segments, until nothing is missing. */
    static void take(List<SegmentReader> newestFirst, long fragmentId, MissingFields missing, List<DataFile> found) {
        MissingFields left = missing;
        for (int i = 0; i < newestFirst.size() && !left.isEmpty(); i++) {
            left = left.take(newestFirst.get(i).filesOf(fragmentId), found);
        }
    }
}
