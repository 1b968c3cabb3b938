package io.flinklance.benchmarks.wide;

import io.flinklance.internal.store.CountingStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.Request;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.LazySnapshots;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import io.flinklance.table.Snapshot;
import io.flinklance.table.Snapshots;
import io.flinklance.table.TableVersion;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** The actions on our engine. */
final class OurClient implements Client {
    private final String path;
    private final Map<String, String> storage;
    private final CountingStore store;
    private final TableHandle table;
    private TableVersion current;

    OurClient(String path, boolean fsync) {
        this.path = path;
        this.storage = WideTables.storageOptions(fsync);
        this.store = new CountingStore(ObjectStores.open(path, storage));
        this.table = TableHandle.open(TableContext.isolated(store));
        this.current = table.latest();
    }

    @Override
    public void append(List<Fragment> fragments) {
        new Committer(table.context()).commit(draft -> fragments.forEach(draft::addFragment));
    }

    @Override
    public void addComputedColumn(String name) {
        addComputedColumn(table, name);
    }

    static void addComputedColumn(LanceTable table, String name) {
        table.addColumns(column(name), List.of("c0"), (input, output) -> {
            IntVector from = (IntVector) input.getVector(0);
            IntVector to = (IntVector) output.getVector(0);
            for (int row = 0; row < input.getRowCount(); row++) {
                to.set(row, from.get(row) + 1);
            }
        });
    }

    @Override
    public void addNullColumn(String name) {
        table.addColumns(column(name));
    }

    static Schema column(String name) {
        return new Schema(List.of(Field.nullable(name, new ArrowType.Int(32, true))));
    }

    @Override
    public long catchUp() {
        current = table.snapshots().latest().checkout();
        return current.version();
    }

    @Override
    public long query(String column) {
        return query(current, column);
    }

    @Override
    public long openAndQuery(long version, String column) {
        try (LanceTable fresh = TableHandle.open(TableContext.isolated(ObjectStores.open(path, storage)))) {
            return query(fresh.checkout(version), column);
        }
    }

    private static long query(TableVersion version, String column) {
        long sum = 0;
        long left = QUERY_ROWS;
        try (RowBatches scan = version.scan(List.of(column))) {
            for (VectorSchemaRoot batch = scan.next(); batch != null; batch = left > 0 ? scan.next() : null) {
                sum += Client.sum(batch, left);
                left -= batch.getRowCount();
            }
        }
        return sum;
    }

    @Override
    public List<Instant> newestTimes(int count) {
        // A new context over the counting store, which stays open for the next one.
        Snapshots snapshots = new LazySnapshots(TableContext.isolated(store));
        return snapshots.earlierThan(Long.MAX_VALUE, count).stream()
                .map(Snapshot::timestamp)
                .toList();
    }

    @Override
    public long manifestsRead(String prefix) {
        return store.requests(Request.Kind.GET, prefix);
    }

    @Override
    public void close() {
        table.close();
    }
}
