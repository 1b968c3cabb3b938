package io.flinklance.internal.table.group;

import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FileTable;
import io.flinklance.internal.table.manifest.FileTableCodec;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.FragmentSet;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.GroupSegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * Writes a group's next manifest: the new entries, merged with the newest segments while those are
 * of a like size, and references to the rest. So an entry is rewritten only a logarithmic number of
 * times, and readers keep the large segments that they have.
 */
public final class GroupWriter {
    /** A segment is merged in unless it is more than this many times what is being written. */
    private static final int MERGE_RATIO = 2;

    private final GroupManifests manifests;
    private final BiConsumer<String, byte[]> put;

    /** @param put stores a new object under a key */
    public GroupWriter(GroupManifests manifests, BiConsumer<String, byte[]> put) {
        this.manifests = manifests;
        this.put = put;
    }

    /** The root entries of the fragments win over the group's older ones. Merging drops the entries of other fragments. */
    public GroupRef write(GroupRef group, LanceSchema schema, FragmentSet fragments) {
        MissingFields fields = MissingFields.of(group.columnIds().stream()
                .flatMap(id -> schema.fieldById(id).stream())
                .toList());
        FileTableCodec content = merge(fields, fragments, List.of());
        if (content.lastFragmentId() < 0) {
            return group;
        }
        List<GroupSegment> kept = segmentsOf(group);
        kept.removeIf(segment -> !fragments.hasIdWithin(segment.minFragmentId(), segment.maxFragmentId()));
        List<GroupSegment> merged = new ArrayList<>();
        long size = content.sizeWithoutSegments();
        while (!kept.isEmpty() && kept.get(kept.size() - 1).sizeBytes() <= MERGE_RATIO * size) {
            GroupSegment newest = kept.remove(kept.size() - 1);
            merged.add(newest);
            size += newest.sizeBytes();
        }
        if (!merged.isEmpty()) {
            content = merge(fields, fragments, merged);
        }

        String key = GroupManifests.newKey(group.id());
        put.accept(key, GroupManifests.withFooter(content.encode(kept)));
        return group.withManifest(key, Math.max(group.maxFragmentId(), content.lastFragmentId()));
    }

    private FileTableCodec merge(MissingFields fields, FragmentSet fragments, List<GroupSegment> newestFirst) {
        List<FileTable> tables = newestFirst.stream()
                .map(segment -> manifests.load(segment.path()))
                .toList();
        FileTableCodec content = new FileTableCodec();
        for (Fragment fragment : fragments) {
            long fragmentId = fragment.id();
            List<DataFile> files = new ArrayList<>(0);
            MissingFields left = fields.take(fragment.rootFiles(), files);
            for (int i = 0; i < tables.size() && !left.isEmpty(); i++) {
                left = left.take(
                        manifests.filesOf(tables.get(i), newestFirst.get(i).path(), fragmentId), files);
            }
            content.add(fragmentId, files);
        }
        return content;
    }

    /** Returns the segments oldest first, with the group's current manifest as the last. */
    private List<GroupSegment> segmentsOf(GroupRef group) {
        List<GroupSegment> segments = new ArrayList<>();
        if (!group.path().isEmpty()) {
            FileTable head = manifests.load(group.path());
            segments.addAll(head.segments());
            if (head.fragmentCount() > 0) {
                long lastId = head.fragmentIdAt(head.fragmentCount() - 1);
                segments.add(new GroupSegment(group.path(), head.bytes().length, head.fragmentIdAt(0), lastId));
            }
        }
        return segments;
    }
}
