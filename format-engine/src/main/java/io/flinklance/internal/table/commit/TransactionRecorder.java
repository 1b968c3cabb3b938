package io.flinklance.internal.table.commit;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.flinklance.internal.proto.GroupProto;
import io.flinklance.internal.proto.SchemaProto;
import io.flinklance.internal.proto.TableProto;
import io.flinklance.internal.proto.TransactionProto;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.schema.SchemaCodec;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.FragmentCodec;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.Transaction;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Describes a draft's edits as the stock operation under which other Lance writers see the right
 * conflicts. On a grouped table the operation keeps its name but lists no more than what changed.
 */
final class TransactionRecorder {
    /** A larger transaction would only slow down every reader of the manifest. */
    private static final int MAX_INLINE_BYTES = 64 << 10;

    private record Rewritten(List<Fragment> before, List<Long> afterIds) {}

    private final Map<String, String> properties = new TreeMap<>();
    private final List<Rewritten> rewrites = new ArrayList<>();
    private final Set<Integer> replacedIds = new TreeSet<>();
    private boolean overwrite;
    private long restoredVersion;
    private String layoutOperation = "";

    void property(String key, String value) {
        properties.put(key, value);
    }

    void overwrite() {
        overwrite = true;
    }

    boolean isOverwrite() {
        return overwrite;
    }

    void restore(long version) {
        restoredVersion = version;
    }

    void layoutOperation(String name) {
        layoutOperation = name;
    }

    void replaced(Set<Integer> fieldIds) {
        replacedIds.addAll(fieldIds);
    }

    void rewrote(List<Fragment> before, List<Long> afterIds) {
        rewrites.add(new Rewritten(before, afterIds));
    }

    /** Returns the manifest with its transaction: always a file, and also inline if that is small. */
    Manifest attach(@Nullable Manifest base, Manifest next, FragmentEdits edits, StagedObjects staged) {
        TransactionProto.Record.Builder record = TransactionProto.Record.newBuilder()
                .setReadVersion(next.version() - 1)
                .setUuid(UUID.randomUUID().toString())
                .putAllProperties(properties);
        describe(record, base, next, edits);
        ColumnGroups groups = next.groups();
        if (groups != null) {
            record.setGroupDelta(delta(base, next, groups));
        }
        byte[] bytes = record.build().toByteArray();
        boolean inline = bytes.length <= MAX_INLINE_BYTES;
        TableProto.Header.Builder header = next.header().toBuilder();
        header.setTransactionFile(record.getReadVersion() + "-" + record.getUuid() + ".txn");
        staged.put(Transaction.DIRECTORY + "/" + header.getTransactionFile(), bytes);
        return new Manifest(
                header.build(),
                next.schema(),
                next.fragments(),
                next.indices(),
                groups,
                inline ? UnsafeByteOperations.unsafeWrap(bytes) : null);
    }

    private void describe(
            TransactionProto.Record.Builder record, @Nullable Manifest base, Manifest next, FragmentEdits edits) {
        boolean flat = next.groups() == null;
        Function<Collection<Fragment>, List<ByteString>> listed = fragments ->
                fragments.stream().map(f -> FragmentCodec.encode(f, flat)).toList();
        Supplier<List<ByteString>> everyFragment = () -> flat
                ? next.fragments().stream()
                        .map(f -> FragmentCodec.encode(f, true))
                        .toList()
                : List.of();
        Supplier<List<SchemaProto.Field>> everyField = () -> flat ? SchemaCodec.encode(next.schema()) : List.of();
        boolean schemaChanged = base == null || !base.schema().equals(next.schema());
        boolean rowsChanged = !edits.changed().isEmpty() || !edits.removed().isEmpty();

        if (base == null || overwrite) {
            record.getOverwriteBuilder()
                    .addAllFragments(everyFragment.get())
                    .addAllFields(everyField.get())
                    .putAllSchemaMetadata(
                            SchemaCodec.encodeMetadata(next.schema().metadata()));
        } else if (restoredVersion > 0) {
            record.getRestoreBuilder().setVersion(restoredVersion);
        } else if (!layoutOperation.isEmpty() && !flat) {
            record.getUpdateConfigBuilder();
        } else if (!layoutOperation.isEmpty()
                || (schemaChanged && (rowsChanged || !edits.added().isEmpty() || addsFields(base, next)))) {
            record.getMergeBuilder()
                    .addAllFragments(everyFragment.get())
                    .addAllFields(everyField.get())
                    .putAllSchemaMetadata(
                            SchemaCodec.encodeMetadata(next.schema().metadata()))
                    .setNullabilityUnchanged(true);
        } else if (schemaChanged) {
            record.getProjectBuilder().addAllFields(everyField.get()).setNullabilityUnchanged(true);
        } else if (!rewrites.isEmpty()) {
            for (Rewritten rewrite : rewrites) {
                List<Fragment> after = rewrite.afterIds().stream()
                        .map(next::fragment)
                        .filter(Objects::nonNull)
                        .toList();
                record.getRewriteBuilder()
                        .addGroupsBuilder()
                        .addAllBefore(listed.apply(rewrite.before()))
                        .addAllAfter(listed.apply(after));
            }
        } else if (!replacedIds.isEmpty() || (rowsChanged && !edits.added().isEmpty())) {
            record.getUpdateBuilder()
                    .addAllRemovedIds(edits.removed())
                    .addAllChanged(flat ? listed.apply(edits.changed()) : List.of())
                    .addAllAdded(listed.apply(edits.added()))
                    .addAllReplacedFieldIds(replacedIds)
                    .setColumnMode(!replacedIds.isEmpty());
        } else if (rowsChanged) {
            record.getDeleteBuilder()
                    .addAllRemovedIds(edits.removed())
                    .addAllChanged(flat ? listed.apply(edits.changed()) : List.of());
        } else if (!edits.added().isEmpty()) {
            record.getAppendBuilder().addAllAdded(listed.apply(edits.added()));
        } else {
            record.getUpdateConfigBuilder()
                    .setConfig(mapEdits(base.config(), next.config()))
                    .setTableMetadata(mapEdits(base.tableMetadata(), next.tableMetadata()));
        }
    }

    private static boolean addsFields(Manifest base, Manifest next) {
        return allFieldIds(next.schema())
                .anyMatch(id -> base.schema().fieldById(id).isEmpty());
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

    private GroupProto.GroupDelta delta(@Nullable Manifest base, Manifest next, ColumnGroups groups) {
        GroupProto.GroupDelta.Builder delta = GroupProto.GroupDelta.newBuilder().setLayoutOperation(layoutOperation);
        LanceSchema before = base == null ? new LanceSchema(List.of()) : base.schema();
        if (!before.equals(next.schema())) {
            delta.addAllNewOrChangedFields(SchemaCodec.encode(new LanceSchema(next.schema().fields().stream()
                    .filter(column -> !before.fieldById(column.id()).equals(Optional.of(column)))
                    .toList())));
            allFieldIds(before)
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
                delta.addNewOrChangedGroups(group.toProto());
            }
        }
        return delta.addAllDroppedGroupIds(earlier.keySet()).build();
    }

    private static IntStream allFieldIds(LanceSchema schema) {
        return schema.fields().stream().flatMapToInt(column -> Arrays.stream(column.allIds()));
    }
}
