package io.flinklance.internal.table.group;

import io.flinklance.internal.proto.GroupProto;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FileTable;
import io.flinklance.internal.table.manifest.FileTableBuilder;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.FragmentSet;
import io.flinklance.internal.table.manifest.GroupRef;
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
        Wanted fields = Wanted.of(group.columnIds().stream()
                .flatMap(id -> schema.fieldById(id).stream())
                .toList());
        GroupProto.ColumnManifest content = merge(fields, fragments, List.of());
        if (content.getFragmentsCount() == 0) {
            return group;
        }
        List<GroupProto.SegmentRef> kept = segmentsOf(group);
        kept.removeIf(segment -> !fragments.hasIdWithin(segment.getMinFragmentId(), segment.getMaxFragmentId()));
        List<GroupProto.SegmentRef> merged = new ArrayList<>();
        long size = content.getSerializedSize();
        while (!kept.isEmpty() && kept.get(kept.size() - 1).getSize() <= MERGE_RATIO * size) {
            GroupProto.SegmentRef newest = kept.remove(kept.size() - 1);
            merged.add(newest);
            size += newest.getSize();
        }
        if (!merged.isEmpty()) {
            content = merge(fields, fragments, merged);
        }
        long lastId = content.getFragments(content.getFragmentsCount() - 1).getFragmentId();
        String key = GroupManifests.newKey(group.id());
        put.accept(
                key,
                GroupManifests.encode(content.toBuilder().addAllSegments(kept).build()));
        return group.withManifest(key, Math.max(group.maxFragmentId(), lastId));
    }

    private GroupProto.ColumnManifest merge(
            Wanted fields, FragmentSet fragments, List<GroupProto.SegmentRef> newestFirst) {
        List<FileTable> tables = newestFirst.stream()
                .map(segment -> manifests.load(segment.getPath()))
                .toList();
        FileTableBuilder content = new FileTableBuilder();
        for (Fragment fragment : fragments) {
            long fragmentId = fragment.id();
            List<DataFile> files = new ArrayList<>(0);
            Wanted left = fields.take(fragment.rootFiles(), files);
            for (int i = 0; i < tables.size() && !left.isEmpty(); i++) {
                left = left.take(
                        manifests.filesOf(tables.get(i), newestFirst.get(i).getPath(), fragmentId), files);
            }
            content.add(fragmentId, files);
        }
        return content.build();
    }

    /** Oldest first, the current manifest itself being the last. */
    private List<GroupProto.SegmentRef> segmentsOf(GroupRef group) {
        List<GroupProto.SegmentRef> segments = new ArrayList<>();
        if (!group.path().isEmpty()) {
            FileTable head = manifests.load(group.path());
            segments.addAll(head.segments());
            if (head.fragmentCount() > 0) {
                segments.add(GroupProto.SegmentRef.newBuilder()
                        .setPath(group.path())
                        .setSize(head.storedBytes())
                        .setMinFragmentId(head.fragmentIdAt(0))
                        .setMaxFragmentId(head.fragmentIdAt(head.fragmentCount() - 1))
                        .build());
            }
        }
        return segments;
    }
}
