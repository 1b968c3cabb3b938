package io.flinklance.internal.table.manifest;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.UnsafeByteOperations;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.proto.GroupProto;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.manifest.RootBodyCodec.RootBody;
import io.flinklance.internal.table.manifest.SchemaSectionCodec.CodedSchema;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Codes the marking and the extension field that make a manifest a grouped root. */
public final class GroupedRootCodec {
    static final int EXTENSION_FIELD = 1022;
    /** Repeating the field of the reader flags with text makes stock Lance fail to decode the manifest. */
    static final int GUARD_FIELD = 9;

    private static final String NAME = "io.flinklance.column-groups";
    private static final String GUARD = "This table uses column groups. Read it with flink-lance.";

    /** The parts of a manifest whose form depends on the layout. */
    record RootContent(
            LanceSchema schema,
            FragmentSet fragments,
            @Nullable ColumnGroups groups) {}

    private GroupedRootCodec() {}

    static ByteString encode(ColumnGroups groups, FragmentSet fragments, CodedSchema schema) throws IOException {
        GroupProto.RootExtension.Builder extension = GroupProto.RootExtension.newBuilder()
                .setName(NAME)
                .setRevision(groups.revision())
                .setMaxFieldId(groups.maxFieldId())
                .setNextGroupId(groups.nextGroupId())
                .setStableIdsSince(groups.stableIdsSince());
        if (groups.isPaged()) {
            byte[] body = pagedRoot(groups, fragments, schema).toByteArray();
            extension.setPagedRoot(UnsafeByteOperations.unsafeWrap(FrameCodec.seal(body)));
        } else {
            groups.refs().forEach(group -> extension.addGroups(encode(group)));
            extension.setRootFiles(FragmentPageCodec.encodeFiles(fragments.listed()));
        }
        ByteString.Output bytes = ByteString.newOutput();
        CodedOutputStream out = CodedOutputStream.newInstance(bytes);
        out.writeString(GUARD_FIELD, GUARD);
        out.writeMessage(EXTENSION_FIELD, extension.build());
        out.flush();
        return bytes.toByteString();
    }

    private static GroupProto.PagedRoot pagedRoot(ColumnGroups groups, FragmentSet fragments, CodedSchema schema) {
        PageTree pages = fragments.pages;
        GroupProto.PagedRoot.Builder root = GroupProto.PagedRoot.newBuilder()
                .setFragments(FragmentPageCodec.encode(fragments.listed(), pages.top(), pages.allUpdatedAt()))
                .setPagedLiveRows(fragments.pagedLiveRows);
        fragments.hidden.stream().forEach(root::addHiddenIds);
        for (GroupRef group : groups.refs()) {
            // Steps of 1 compress to almost nothing, where the ids would take two bytes for each column.
            GroupProto.ColumnManifestRef.Builder ref = encode(group.withColumnIds(List.of())).toBuilder();
            int previous = 0;
            for (int id : group.columnIds()) {
                ref.addFieldIdSteps(id - previous);
                previous = id;
            }
            root.addGroups(ref);
        }
        SchemaBase base = schema.base();
        if (base != null) {
            root.getSchemaBaseBuilder()
                    .setPath(base.key())
                    .setSha256(ByteString.copyFrom(base.digest().asBuffer()))
                    .addAllDroppedFieldIds(schema.droppedIds());
        }
        CommitScope scope = groups.scope();
        if (scope != null) {
            root.setScope(GroupProto.CommitScope.newBuilder()
                    .setRows(scope.rows())
                    .addAllFieldIds(new TreeSet<>(scope.columnIds())));
        }
        return root.build();
    }

    /**
     * @param section the manifest's own schema fields
     * @param fragments the manifest's own, which get the files that a root of revision 1 holds
     */
    static RootContent decode(
            @Nullable ByteString encoded,
            ByteString section,
            List<Fragment> fragments,
            SchemaSectionCodec schemas,
            RootBodyCodec bodies,
            PageSource pages)
            throws IOException {
        if (encoded == null) {
            throw new UnsupportedFeatureException("it sets feature flag bit 62 but has no column groups, so the bit"
                    + " means a feature unknown here; upgrade flink-lance");
        }
        GroupProto.RootExtension extension = GroupProto.RootExtension.parseFrom(encoded);
        int revision = extension.getRevision();
        if (!extension.getName().equals(NAME) || revision < 1 || revision > ColumnGroups.NEWEST_REVISION) {
            throw new UnsupportedFeatureException(
                    "it uses the extension '" + extension.getName() + "' at revision " + revision + ", where " + NAME
                            + " is known up to " + ColumnGroups.NEWEST_REVISION + "; upgrade flink-lance");
        }
        boolean paged = revision > 1;
        if (paged ? !fragments.isEmpty() : !extension.getPagedRoot().isEmpty()) {
            throw new IOException("its fragments are not where revision " + revision + " has them");
        }
        RootBody body =
                paged ? bodies.decode(FrameCodec.open(extension.getPagedRoot().toByteArray())) : null;
        GroupProto.PagedRoot root = body == null ? GroupProto.PagedRoot.getDefaultInstance() : body.rest();
        FragmentPageCodec.attachFiles(extension.getRootFiles(), 1, fragments, new ArrayList<>());
        List<GroupRef> refs = body == null ? decode(extension.getGroupsList()) : body.groups();
        CodedSchema schema = schemas.decode(section, root.getSchemaBase());
        GroupProto.CommitScope scope = root.getScope();
        ColumnGroups groups = new ColumnGroups(
                revision,
                refs,
                extension.getMaxFieldId(),
                extension.getNextGroupId(),
                extension.getStableIdsSince(),
                schema.base(),
                root.hasScope() ? new CommitScope(scope.getRows(), Set.copyOf(scope.getFieldIdsList())) : null);
        return new RootContent(
                schema.schema(), body == null ? FragmentSet.of(fragments) : fragments(root, body.top(), pages), groups);
    }

    private static FragmentSet fragments(GroupProto.PagedRoot root, FragmentPage top, PageSource pages)
            throws IOException {
        PageTree tree = new PageTree(top.children(), top.allUpdatedAt(), pages);
        RoaringBitmap hidden = new RoaringBitmap();
        root.getHiddenIdsList().forEach(hidden::add);
        long paged = tree.count() - hidden.getLongCardinality();
        if (paged < 0 || paged + top.fragments().size() > Integer.MAX_VALUE || root.getPagedLiveRows() < 0) {
            throw new IOException("its counts of fragments and rows are impossible");
        }
        return new FragmentSet(top.fragments(), tree, hidden, root.getPagedLiveRows());
    }

    public static GroupProto.ColumnManifestRef encode(GroupRef group) {
        return GroupProto.ColumnManifestRef.newBuilder()
                .setGroupId(group.id())
                .setName(group.name())
                .setKind(GroupProto.GroupKind.valueOf(group.kind().name()))
                .addAllFieldIds(group.columnIds())
                .setPath(group.path())
                .setSize(group.sizeBytes())
                .setContentRevision(group.contentRevision())
                .setMaxFragmentId(group.maxFragmentId())
                .build();
    }

    static List<GroupRef> decode(List<GroupProto.ColumnManifestRef> refs) {
        for (GroupProto.ColumnManifestRef ref : refs) {
            if (ref.hasBaseId()) {
                throw new UnsupportedFeatureException(
                        "group '" + ref.getName() + "' has its manifest under a base path; upgrade flink-lance");
            }
        }
        return refs.stream().map(GroupedRootCodec::decode).toList();
    }

    static GroupRef decode(GroupProto.ColumnManifestRef ref) {
        GroupKind kind = ref.getKind() == GroupProto.GroupKind.UNRECOGNIZED
                ? GroupKind.NAMED
                : GroupKind.valueOf(ref.getKind().name());
        List<Integer> columnIds = new ArrayList<>(ref.getFieldIdsList());
        int id = 0;
        for (int i = 0; i < ref.getFieldIdStepsCount(); i++) {
            id += ref.getFieldIdSteps(i);
            columnIds.add(id);
        }
        return new GroupRef(
                ref.getGroupId(),
                ref.getName(),
                kind,
                Collections.unmodifiableList(columnIds),
                ref.getPath(),
                ref.getSize(),
                ref.getContentRevision(),
                ref.getMaxFragmentId());
    }
}
