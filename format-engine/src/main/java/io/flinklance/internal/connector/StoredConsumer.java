package io.flinklance.internal.connector;

import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.connector.model.ReadPosition;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.lineage.TableMark;
import io.flinklance.internal.table.maintenance.AutoCleanup;
import io.flinklance.internal.table.maintenance.Consumers;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One consumer's position as the table stores it. Expiry keeps the versions that the position needs. */
public final class StoredConsumer {
    private final TableContext table;
    private final String id;
    private final Consumers consumers;
    private final AutoCleanup autoCleanup;

    public StoredConsumer(OpenTable table, String id) {
        this.table = table.context();
        this.id = id;
        this.consumers = new Consumers(this.table);
        this.autoCleanup = new AutoCleanup(table.uri(), toString());
    }

    public static void checkId(String id) {
        Consumers.checkId(id);
    }

    public Optional<ReadPosition> find() {
        return consumers.find(id).map(stored -> new ReadPosition(stored.nextVersion(), stored.whole(), 0));
    }

    /** Stores the position at which a read starts, and fails if expiry has got there first. */
    public void claim(ReadPosition start) {
        consumers.claim(id, start.version(), start.fullScan());
    }

    /**
     * Stores a later position. Returns false, and stores nothing, if the table has been replaced.
     *
     * @param held an earlier position whose versions must stay too, or null to go on holding what is held now
     * @param seen tells which table the position belongs to
     */
    public boolean advance(ReadPosition next, @Nullable ReadPosition held, PlanPosition seen) {
        TableMark mark = new TableMark(seen.version(), seen.timeMillis(), null);
        if (consumers.isOfAnotherTable(mark)) {
            return false;
        }
        long heldFrom = held != null
                ? Consumers.oldestNeeded(held.version(), held.fullScan())
                : consumers.heldFrom(id).orElse(Long.MAX_VALUE);
        consumers.advance(id, next.version(), next.fullScan(), heldFrom, mark);
        return true;
    }

    /** Warns, once, if the version tells stock Lance's writers to remove old versions, since they know of no consumer. */
    public void warnOfAutoCleanup(long version) {
        table.history().tryLoad(table.log().expected(version)).ifPresent(autoCleanup::check);
    }

    @Override
    public String toString() {
        return "consumer '" + id + "'";
    }
}
