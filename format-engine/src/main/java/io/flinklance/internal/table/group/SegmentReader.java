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
    private final GroupManifests manifests;
    private final GroupSegment segment;
    private @Nullable GroupManifest manifest;
    private @Nullable EntryBlock block;
    private @Nullable FileTable entries;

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

    List<DataFile> filesOf(long fragmentId) {
        boolean inRange = fragmentId >= segment.minFragmentId() && fragmentId <= segment.maxFragmentId();
        EntryBlock wanted = inRange ? manifest().blockOf(fragmentId) : null;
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
