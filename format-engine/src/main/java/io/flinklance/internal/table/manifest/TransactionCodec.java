package io.flinklance.internal.table.manifest;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.flinklance.CorruptDataException;
import io.flinklance.internal.proto.GroupProto;
import io.flinklance.internal.proto.SchemaProto;
import io.flinklance.internal.proto.TransactionProto;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.schema.SchemaCodec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Codes a {@link Transaction}. An instance encodes that of one new version, and is told the operation by one of its
 * methods. On a grouped table the operation keeps its name but lists no more than what changed.
 */
public final class TransactionCodec {
    private final TransactionProto.Record.Builder record = TransactionProto.Record.newBuilder();
    private final @Nullable Manifest base;
    private final Manifest next;
    private final boolean flat;

    public TransactionCodec(@Nullable Manifest base, Manifest next) {
        this.base = base;
        this.next = next;
        this.flat = next.groups() == null;
    }

    /** Names {@code source} in every failure. */
    public static Transaction decode(byte[] bytes, String source) {
        try {
            TransactionProto.Record record = TransactionProto.Record.parseFrom(bytes);
            GroupProto.GroupDelta delta = record.getGroupDelta();
            return new Transaction(
                    record.getOperationCase() == TransactionProto.Record.OperationCase.OPERATION_NOT_SET
                            ? TransactionKind.UNKNOWN
                            : TransactionKind.valueOf(record.getOperationCase().name()),
                    record.getUuid(),
                    record.getReadVersion(),
                    record.getPropertiesMap(),
                    record.getRestore().getVersion(),
                    record.hasGroupDelta()
                            ? new Transaction.GroupDelta(
                                    delta.getLayoutOperation(),
                                    delta.getNewOrChangedGroupsList().stream()
                                            .map(GroupedRootCodec::decode)
                                            .toList())
                            : null,
                    () -> rewriteGroups(record.getRewrite(), source));
        } catch (IOException e) {
            throw damaged(source, e);
        }
    }

    private static List<Transaction.RewriteGroup> rewriteGroups(TransactionProto.Rewrite rewrite, String source) {
        if (rewrite.getGroupsCount() == 0 && rewrite.getBeforeCount() > 0) {
            return List.of(new Transaction.RewriteGroup(
                    fragments(rewrite.getBeforeList(), source), fragments(rewrite.getAfterList(), source)));
        }
        return rewrite.getGroupsList().stream()
                .map(group -> new Transaction.RewriteGroup(
                        fragments(group.getBeforeList(), source), fragments(group.getAfterList(), source)))
                .toList();
    }

    private static List<Fragment> fragments(List<ByteString> encoded, String source) {
        FragmentCodec codec = new FragmentCodec();
        List<Fragment> fragments = new ArrayList<>();
        try {
            for (ByteString fragment : encoded) {
                fragments.add(codec.decode(fragment.toByteArray()));
            }
        } catch (IOException e) {
            throw damaged(source, e);
        }
        return fragments;
    }

    private static CorruptDataException damaged(String source, IOException cause) {
        return new CorruptDataException("The transaction in " + source + " is damaged: " + cause.getMessage(), cause);
    }

    public void overwrite() {
        record.getOverwriteBuilder()
                .addAllFragments(listedIfFlat(next.fragments()))
                .addAllFields(fieldsIfFlat())
                .putAllSchemaMetadata(SchemaCodec.encodeMetadata(next.schema().metadata()));
    }

    public void restore(long version) {
        record.getRestoreBuilder().setVersion(version);
    }

    /** Records a commit that only moved entries between the root and groups, for which Lance has no operation. */
    public void regroup() {
        record.getUpdateConfigBuilder();
    }

    public void merge() {
        record.getMergeBuilder()
                .addAllFragments(listedIfFlat(next.fragments()))
                .addAllFields(fieldsIfFlat())
                .putAllSchemaMetadata(SchemaCodec.encodeMetadata(next.schema().metadata()))
                .setNullabilityUnchanged(true);
    }

    public void project() {
        record.getProjectBuilder().addAllFields(fieldsIfFlat()).setNullabilityUnchanged(true);
    }

    /** A rewrite calls this once for each of its groups. */
    public void rewrite(List<Fragment> before, List<Fragment> after) {
        record.getRewriteBuilder()
                .addGroupsBuilder()
                .addAllBefore(listed(before))
                .addAllAfter(listed(after));
    }

    public void update(
            Set<Long> removed, Iterable<Fragment> changed, Iterable<Fragment> added, Set<Integer> replacedIds) {
        record.getUpdateBuilder()
                .addAllRemovedIds(removed)
                .addAllChanged(listedIfFlat(changed))
                .addAllAdded(listed(added))
                .addAllReplacedFieldIds(replacedIds)
                .setColumnMode(!replacedIds.isEmpty());
    }

    public void delete(Set<Long> removed, Iterable<Fragment> changed) {
        record.getDeleteBuilder().addAllRemovedIds(removed).addAllChanged(listedIfFlat(changed));
    }

    public void append(Iterable<Fragment> added) {
        record.getAppendBuilder().addAllAdded(listed(added));
    }

    public void updateConfig(Manifest before) {
        record.getUpdateConfigBuilder()
                .setConfig(mapEdits(before.config(), next.config()))
                .setTableMetadata(mapEdits(before.tableMetadata(), next.tableMetadata()));
    }

    public byte[] encode(UUID uuid, Map<String, String> properties, String layoutOperation) {
        record.setReadVersion(next.version() - 1).setUuid(uuid.toString()).putAllProperties(properties);
        ColumnGroups groups = next.groups();
        return (groups == null ? record : record.setGroupDelta(delta(groups, layoutOperation)))
                .build()
                .toByteArray();
    }

    private List<ByteString> listed(Iterable<Fragment> fragments) {
        List<ByteString> encoded = new ArrayList<>();
        fragments.forEach(
                fragment -> encoded.add(UnsafeByteOperations.unsafeWrap(FragmentCodec.encode(fragment, flat))));
        return encoded;
    }

    private List<ByteString> listedIfFlat(Iterable<Fragment> fragments) {
        return flat ? listed(fragments) : List.of();
    }

    private List<SchemaProto.Field> fieldsIfFlat() {
        return flat ? SchemaCodec.encode(next.schema()) : List.of();
    }

    private static TransactionProto.MapEdits mapEdits(Map<String, String> before, Map<String, String> after) {
        TransactionProto.MapEdits.Builder edits = TransactionProto.MapEdits.newBuilder();
        after.forEach((key, value) -> {
            if (!value.equals(before.get(key))) {
                edits.addEditsBuilder().setKey(key).setValue(value);
            }
        });
        before.keySet().stream()
                .filter(key -> !after.containsKey(key))
                .forEach(key -> edits.addEditsBuilder().setKey(key));
        return edits.build();
    }

    private GroupProto.GroupDelta delta(ColumnGroups groups, String layoutOperation) {
        GroupProto.GroupDelta.Builder delta = GroupProto.GroupDelta.newBuilder().setLayoutOperation(layoutOperation);
        LanceSchema before = base == null ? new LanceSchema(List.of()) : base.schema();
        if (!before.equals(next.schema())) {
            delta.addAllNewOrChangedFields(SchemaCodec.encode(new LanceSchema(next.schema().fields().stream()
                    .filter(column -> !before.fieldById(column.id()).equals(Optional.of(column)))
                    .toList())));
            before.fields().stream()
                    .flatMapToInt(column -> Arrays.stream(column.allIds()))
                    .filter(id -> next.schema().fieldById(id).isEmpty())
                    .forEach(delta::addDroppedFieldIds);
        }
        Map<Integer, GroupRef> earlier = new TreeMap<>();
        ColumnGroups was = base == null ? null : base.groups();
        if (was != null) {
            was.refs().forEach(group -> earlier.put(group.id(), group));
        }
        for (GroupRef group : groups.refs()) {
            if (!group.equals(earlier.remove(group.id()))) {
                delta.addNewOrChangedGroups(GroupedRootCodec.encode(group));
            }
        }
        return delta.addAllDroppedGroupIds(earlier.keySet()).build();
    }
}
