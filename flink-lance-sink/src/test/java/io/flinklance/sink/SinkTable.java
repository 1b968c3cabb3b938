package io.flinklance.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.common.LanceRecord;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.PlainRows;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Storage;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.VectorSchemaRoot;

/** The table that a test's sink writes, behind a store that can fail. */
public final class SinkTable implements AutoCloseable {
    private final FailingStore store;
    private final Map<String, String> storage;

    public SinkTable(Path directory) {
        this(Storage.LOCAL, directory);
    }

    public SinkTable(Storage kind, Path directory) {
        store = kind.newStore(directory);
        storage = kind.options();
    }

    /** Takes over a store in a local directory. */
    public SinkTable(FailingStore store) {
        this.store = store;
        this.storage = Map.of();
    }

    public FailingStore store() {
        return store;
    }

    /** Without compaction, whose versions would come at no fixed time. */
    public LanceSinkBuilder<LanceRecord> sink() {
        return LanceSink.forRecords(store.uri()).option("sink.compaction", "false");
    }

    public StockLance stock() {
        return StockLance.at(store.describe(""), storage);
    }

    /** A view needs the table's storage options to reach its files. */
    public LanceTable openView(Path view) {
        return LanceTable.open(view.toString(), storage);
    }

    /** Past the faults and the counters. */
    public LanceTable open() {
        return LanceTable.open(store.describe(""), storage);
    }

    /** Null if there is no table. */
    public Manifest manifest() {
        try (TableContext table = TableContext.open(store.describe(""), storage)) {
            return table.history().newest().orElse(null);
        }
    }

    public long version() {
        Manifest manifest = manifest();
        return manifest == null ? 0 : manifest.version();
    }

    public long rowCount() {
        Manifest manifest = manifest();
        return manifest == null ? 0 : manifest.rowCount();
    }

    /** In the order of the first column, a number. On a flat table, real Lance must read the same. */
    public List<List<Object>> rows(String... columns) {
        List<List<Object>> rows = new ArrayList<>();
        try (LanceTable table = open();
                RowBatches scan = table.latest().scan(List.of(columns))) {
            for (VectorSchemaRoot batch = scan.next(); batch != null; batch = scan.next()) {
                rows.addAll(PlainRows.of(batch));
            }
        }
        if (manifest().groups() == null) {
            assertThat(stock().rows(columns)).as("as real Lance reads it").isEqualTo(rows);
        }
        rows.sort(Comparator.comparingLong(row -> ((Number) row.get(0)).longValue()));
        return rows;
    }

    public List<Long> ids() {
        return rows("id").stream().map(row -> ((Number) row.get(0)).longValue()).toList();
    }

    /** The table holds the ids from 0 up to the count, each once. */
    public void assertIds(long count) {
        assertThat(ids()).isEqualTo(Records.range(0, count));
    }

    @Override
    public void close() {
        store.close();
    }
}
