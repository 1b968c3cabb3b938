package io.flinklance.internal.table.lineage;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/**
 * Finds the field ids that mean the same field before and after a restore, whatever it was called: those that have
 * lasted from the version that came back until the restore. Any other id may have been given to another field since.
 */
public final class RestoredIds {
    private final TableContext table;
    private final Set<Integer> lasting = new HashSet<>();

    private RestoredIds(TableContext table) {
        this.table = table;
    }

    /** Empty if the version is no restore, or has expired. */
    public static Set<Integer> keptBy(TableContext table, long version) {
        RestoredIds ids = new RestoredIds(table);
        ids.load(version).ifPresent(ids::trace);
        return ids.lasting;
    }

    private void trace(Manifest restore) {
        long origin = table.history()
                .transaction(restore)
                .map(transaction -> transaction.restoredVersion())
                .orElse(0L);
        Optional<Manifest> before = load(restore.version() - 1);
        if (origin > 0 && before.isPresent()) {
            restore.schema().fields().forEach(column -> column.forEachField(field -> lasting.add(field.id())));
            narrow(origin, restore.schema(), before.get());
        }
    }

    /** It halves the range, so a long history costs few manifests. */
    private void narrow(long from, LanceSchema before, Manifest to) {
        LanceSchema after = to.schema();
        if (lasting.stream().allMatch(id -> isUnchanged(id, before, after))) {
            return;
        }
        Optional<Manifest> middle = to.version() - from < 2 ? Optional.empty() : load((from + to.version()) / 2);
        if (middle.isPresent()) {
            narrow(from, before, middle.get());
            narrow(middle.get().version(), middle.get().schema(), to);
            return;
        }
        switch (SchemaStep.kindOf(table, from, to.version(), to)) {
            case EDIT, MERGE -> lasting.removeIf(id -> after.fieldById(id).isEmpty());
            case RESTORE -> lasting.retainAll(keptBy(table, to.version()));
            case OVERWRITE, UNKNOWN -> lasting.removeIf(id -> !isUnchanged(id, before, after));
        }
    }

    private static boolean isUnchanged(int id, LanceSchema before, LanceSchema after) {
        Optional<LanceField> field = before.fieldById(id);
        return field.isPresent() && SchemaStep.isUnchangedIn(after, field.get());
    }

    private Optional<Manifest> load(long version) {
        return table.history().tryLoad(table.log().expected(version));
    }
}
