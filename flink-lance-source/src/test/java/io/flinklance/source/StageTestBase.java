package io.flinklance.source;

import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Storage;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A table of two columns, {@code id} and {@code c1}, that the source reaches through a store that counts and fails. */
abstract class StageTestBase {
    static final String COLUMNS = Tables.longColumns(2);

    @TempDir
    Path directory;

    FailingStore store;
    TableHandle table;
    private long nextId;

    Storage storage() {
        return Storage.LOCAL;
    }

    @BeforeEach
    void openTable() {
        store = storage().newStore(directory);
        table = new TableHandle(TableContext.open(store.uri(), Tables.NO_FSYNC));
    }

    @AfterEach
    void closeTable() {
        // Null if the test was skipped for want of a server.
        if (table != null) {
            table.close();
            store.close();
        }
    }

    /** One version with the next ids, counted from 0. */
    void append(int rows) {
        Tables.append(table, COLUMNS, Tables.longs(nextId, nextId + rows, 2));
        nextId += rows;
    }

    LanceSourceBuilder ids() {
        return LanceSource.builder(store.uri())
                .rowType(RowType.of(new LogicalType[] {new BigIntType()}, new String[] {"id"}));
    }

    static List<String> inserts(long fromId, long toIdExclusive) {
        return LongStream.range(fromId, toIdExclusive)
                .mapToObj(id -> "+I[" + id + "]")
                .toList();
    }

    static List<String> readAll(LanceSourceBuilder builder) throws Exception {
        try (Stage stage = new Stage(builder, 1)) {
            return stage.drain();
        }
    }
}
