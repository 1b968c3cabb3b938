package io.flinklance.internal.table.commit;

import io.flinklance.internal.schema.OpaqueBytes;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.TransactionCodec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Chooses the stock operation that describes a draft's edits so that other Lance writers see the right conflicts. */
final class TransactionRecorder {
    /** A larger transaction would only slow down every reader of the manifest. */
    private static final int MAX_INLINE_BYTES = 64 << 10;

    private record RewrittenFragments(List<Fragment> before, List<Long> afterIds) {}

    private final UUID uuid = UUID.randomUUID();
    private final Map<String, String> properties = new TreeMap<>();
    private final List<RewrittenFragments> rewrites = new ArrayList<>();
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
        rewrites.add(new RewrittenFragments(before, afterIds));
    }

    String fileName(long version) {
        return (version - 1) + "-" + uuid + ".txn";
    }

    /** Returns the manifest with its transaction: always a file, and also inline if that is small. */
    Manifest attach(@Nullable Manifest base, Manifest next, FragmentEdits edits, StagedObjects staged) {
        TransactionCodec codec = new TransactionCodec(base, next);
        describe(codec, base, next, edits);
        byte[] bytes = codec.encode(uuid, properties, layoutOperation);
        staged.put(next.transactionKey().orElseThrow(), bytes);
        OpaqueBytes inline = bytes.length <= MAX_INLINE_BYTES ? OpaqueBytes.wrap(bytes) : null;
        return new Manifest(next.header(), next.schema(), next.fragments(), next.indices(), next.groups(), inline);
    }

    private void describe(TransactionCodec codec, @Nullable Manifest base, Manifest next, FragmentEdits edits) {
        boolean schemaChanged = base == null || !base.schema().equals(next.schema());
        boolean rowsChanged = !edits.changed().isEmpty() || !edits.removed().isEmpty();
        if (base == null || overwrite) {
            codec.overwrite();
        } else if (restoredVersion > 0) {
            codec.restore(restoredVersion);
        } else if (!layoutOperation.isEmpty() && next.groups() != null) {
            codec.regroup();
        } else if (!layoutOperation.isEmpty()
                || (schemaChanged && (rowsChanged || !edits.added().isEmpty() || addsFields(base, next)))) {
            codec.merge();
        } else if (schemaChanged) {
            codec.project();
        } else if (!rewrites.isEmpty()) {
            for (RewrittenFragments rewrite : rewrites) {
                codec.rewrite(
                        rewrite.before(),
                        rewrite.afterIds().stream()
                                .map(next::fragment)
                                .filter(Objects::nonNull)
                                .toList());
            }
        } else if (!replacedIds.isEmpty() || (rowsChanged && !edits.added().isEmpty())) {
            codec.update(edits.removed(), edits.changed(), edits.added(), replacedIds);
        } else if (rowsChanged) {
            codec.delete(edits.removed(), edits.changed());
        } else if (!edits.added().isEmpty()) {
            codec.append(edits.added());
        } else {
            codec.updateConfig(base);
        }
    }

    private static boolean addsFields(Manifest base, Manifest next) {
        return next.schema().fields().stream()
                .flatMapToInt(column -> Arrays.stream(column.allIds()))
                .anyMatch(id -> base.schema().fieldById(id).isEmpty());
    }
}
