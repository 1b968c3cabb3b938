package io.flinklance.cli.internal.demo;

import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.VersionDetails.CommitCost;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.table.RowBatches;
import io.flinklance.table.Snapshot;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Queries each new version and prints what it cost. It has a cache of its own, so the counts are its alone. */
final class VersionReader implements AutoCloseable {
    private static final int COLUMN = 100;
    static final List<String> COLUMNS = List.of("id", Events.feature(COLUMN));

    private final OpenTable table;
    private final PrintWriter out;
    private SeenEvents newest = new SeenEvents();
    private long version;

    VersionReader(String path, PrintWriter out) {
        this.table = OpenTable.isolated(ObjectStores.open(path, Map.of()));
        this.out = out;
    }

    /** Returns the newest version read. */
    long catchUp() {
        for (Snapshot snapshot : table.snapshots().laterThan(version + 1)) {
            long loadedBefore = table.groupManifestsLoaded();
            long reusedBefore = table.groupManifestsReused();
            long rowsBefore = newest.rows();
            newest = query(snapshot);
            version = snapshot.version();
            CommitCost cost = table.costOf(snapshot);
            out.println(String.format(
                    Locale.ROOT,
                    "  version %-2d %-9s %,6d rows (%+,7d)  %d columns | wrote %,6d metadata bytes, %d groups | reader loaded %d, reused %d groups",
                    version,
                    cost.operation(),
                    newest.rows(),
                    newest.rows() - rowsBefore,
                    snapshot.manifest().schema().getFields().size(),
                    cost.metadataBytes(),
                    cost.groupsWritten(),
                    table.groupManifestsLoaded() - loadedBefore,
                    table.groupManifestsReused() - reusedBefore));
        }
        return version;
    }

    private static SeenEvents query(Snapshot snapshot) {
        SeenEvents seen = new SeenEvents();
        try (RowBatches rows = snapshot.checkout().scan(COLUMNS)) {
            for (VectorSchemaRoot batch = rows.next(); batch != null; batch = rows.next()) {
                for (int row = 0; row < batch.getRowCount(); row++) {
                    seen.add(
                            (Long) batch.getVector(0).getObject(row),
                            COLUMN,
                            batch.getVector(1).getObject(row));
                }
            }
        }
        return seen;
    }

    SeenEvents newest() {
        return newest;
    }

    long countValues(String column) {
        long values = 0;
        try (RowBatches rows = table.api().latest().scan(List.of(column))) {
            for (VectorSchemaRoot batch = rows.next(); batch != null; batch = rows.next()) {
                values += batch.getRowCount() - batch.getVector(0).getNullCount();
            }
        }
        return values;
    }

    int groupCount() {
        return table.api().latest().columnGroups().size();
    }

    @Override
    public void close() {
        table.close();
    }
}
