package io.flinklance.internal.table.manifest;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.UnsafeByteOperations;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.proto.GroupProto;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Codes the marking and the extension field that make a manifest a grouped root. */
public final class GroupedRootCodec {
    static final int EXTENSION_FIELD = 1022;
    /** Repeating the field of the reader flags with text makes stock Lance fail to decode the manifest. */
    static final int GUARD_FIELD = 9;

    private static final String NAME = "io.flinklance.column-groups";
    private static final int REVISION = 1;
    private static final String GUARD = "This table uses column groups. Read it with flink-lance.";

    private GroupedRootCodec() {}

    static ByteString encode(ColumnGroups groups, FragmentSet fragments) throws IOException {
        FileTableCodec rootFiles = new FileTableCodec();
        for (Fragment fragment : fragments) {
            rootFiles.add(fragment.id(), fragment.rootFiles());
        }
        GroupProto.RootExtension extension = GroupProto.RootExtension.newBuilder()
                .setName(NAME)
                .setRevision(REVISION)
                .addAllGroups(
                        groups.refs().stream().map(GroupedRootCodec::encode).toList())
                .setRootFiles(UnsafeByteOperations.unsafeWrap(rootFiles.encode(List.of())))
                .setMaxFieldId(groups.maxFieldId())
                .setNextGroupId(groups.nextGroupId())
                .setStableIdsSince(groups.stableIdsSince())
                .build();
        ByteString.Output bytes = ByteString.newOutput();
        CodedOutputStream out = CodedOutputStream.newInstance(bytes);
        out.writeString(GUARD_FIELD, GUARD);
        out.writeMessage(EXTENSION_FIELD, extension);
        out.flush();
        return bytes.toByteString();
    }

    /** Decodes the groups, and gives the listed fragments the files that the root holds. */
    static ColumnGroups decode(@Nullable ByteString encoded, List<Fragment> fragments) throws IOException {
        if (encoded == null) {
            throw new UnsupportedFeatureException("it sets feature flag bit 62 but has no column groups, so the bit"
                    + " means a feature unknown here; upgrade flink-lance");
        }
        GroupProto.RootExtension extension = GroupProto.RootExtension.parseFrom(encoded);
        if (!extension.getName().equals(NAME) || extension.getRevision() != REVISION) {
            throw new UnsupportedFeatureException("it uses the extension '" + extension.getName() + "' at revision "
                    + extension.getRevision() + ", where " + NAME + " " + REVISION + " is known; upgrade flink-lance");
        }
        byte[] listed = extension.getRootFiles().toByteArray();
        FileTable rootFiles = FileTableCodec.decode(listed, listed.length);
        int next = 0;
        for (int i = 0; i < fragments.size() && next < rootFiles.fragmentCount(); i++) {
            if (fragments.get(i).id() == rootFiles.fragmentIdAt(next)) {
                fragments.set(i, fragments.get(i).withRootFiles(rootFiles.filesAt(next++)));
            }
        }
        if (next < rootFiles.fragmentCount()) {
            throw new IOException("it lists files of the missing fragment " + rootFiles.fragmentIdAt(next));
        }
        for (GroupProto.ColumnManifestRef ref : extension.getGroupsList()) {
            if (ref.hasBaseId()) {
                throw new UnsupportedFeatureException(
                        "group '" + ref.getName() + "' has its manifest under a base path; upgrade flink-lance");
            }
        }
        return new ColumnGroups(
                extension.getGroupsList().stream().map(GroupedRootCodec::decode).toList(),
                extension.getMaxFieldId(),
                extension.getNextGroupId(),
                extension.getStableIdsSince());
    }

    public static GroupProto.ColumnManifestRef encode(GroupRef group) {
        return GroupProto.ColumnManifestRef.newBuilder()
                .setGroupId(group.id())
                .setName(group.name())
                .setKind(GroupProto.GroupKind.valueOf(group.kind().name()))
                .addAllFieldIds(group.columnIds())
                .setPath(group.path())
                .setContentRevision(group.contentRevision())
                .setMaxFragmentId(group.maxFragmentId())
                .build();
    }

    static GroupRef decode(GroupProto.ColumnManifestRef ref) {
        GroupKind kind = ref.getKind() == GroupProto.GroupKind.UNRECOGNIZED
                ? GroupKind.NAMED
                : GroupKind.valueOf(ref.getKind().name());
        return new GroupRef(
                ref.getGroupId(),
                ref.getName(),
                kind,
                List.copyOf(ref.getFieldIdsList()),
                ref.getPath(),
                ref.getContentRevision(),
                ref.getMaxFragmentId());
    }
}
