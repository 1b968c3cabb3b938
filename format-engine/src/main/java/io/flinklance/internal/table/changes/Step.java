package io.flinklance.internal.table.changes;

import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.Transaction;
import io.flinklance.internal.table.manifest.TransactionKind;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Two versions with no kept version between them, and what is known of the commit that made the newer. */
final class Step {
    private final TableContext table;
    final Manifest before;
    final Manifest after;
    private boolean loaded;
    private @Nullable Transaction transaction;

    Step(TableContext table, Manifest before, Manifest after) {
        this.table = table;
        this.before = before;
        this.after = after;
    }

    boolean isGap() {
        return after.version() > before.version() + 1;
    }

    /** Empty across a gap, where it would tell of the last commit only. */
    Optional<Transaction> transaction() {
        if (!loaded && !isGap()) {
            transaction = table.history().transaction(after).orElse(null);
            loaded = true;
        }
        return Optional.ofNullable(transaction);
    }

    boolean isOverwrite() {
        return transaction()
                .filter(known -> known.kind() == TransactionKind.OVERWRITE)
                .isPresent();
    }

    /** Whether the commit is known to have edited the older version, so that ids mean what they meant in it. */
    boolean isEdit() {
        return transaction()
                .filter(known -> known.kind() != TransactionKind.UNKNOWN)
                .filter(known -> known.kind() != TransactionKind.OVERWRITE && known.kind() != TransactionKind.RESTORE)
                .isPresent();
    }

    /** Grouped tables reuse neither a fragment id nor a field id. */
    boolean neverReusesIds() {
        ColumnGroups groups = after.groups();
        return groups != null && before.groups() != null && groups.stableIdsSince() <= before.version();
    }

    /** For messages. */
    String describe() {
        if (isGap()) {
            return "Versions " + (before.version() + 1) + " to " + after.version() + " of " + table.uri()
                    + ", of which only the last is kept,";
        }
        return "Version " + after.version() + " of " + table.uri()
                + transaction().map(known -> " (" + known.operation() + ")").orElse("");
    }
}
