package io.flinklance.internal.table.mutate;

import io.flinklance.internal.store.Request;
import io.flinklance.internal.table.manifest.LayoutLimits;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a {@link MutatedTable}. Closing it fails the test if Arrow memory has leaked. */
public abstract class MutationTestBase {
    protected static final String COLUMNS = "id int64, c1 int64";
    protected static final String REVISION_1 = "revision 1";

    protected MutatedTable table;
    private Path directory;

    @BeforeEach
    void open(@TempDir Path temporary) {
        directory = temporary;
        table = new MutatedTable(directory);
    }

    @AfterEach
    void close() {
        table.close();
    }

    /** Replaces the table, which must not have been created yet, with one that is laid out by these limits. */
    protected void useLimits(LayoutLimits limits) {
        table.close();
        table = new MutatedTable(directory, limits);
    }

    /** Fragments of equal size, with ids from 0. The layout "revision 1" is "auto" in that revision. */
    protected void create(String layout, int fragments, int rowsEach) {
        if (layout.equals(REVISION_1)) {
            useLimits(LayoutLimits.DEFAULT.withRevision(1));
        }
        Tables.create(table.other, layout.equals(REVISION_1) ? "auto" : layout, COLUMNS, Tables.longs(0, rowsEach, 2));
        for (long i = 1; i < fragments; i++) {
            append(i * rowsEach, (i + 1) * rowsEach);
        }
    }

    protected void append(long fromId, long toIdExclusive) {
        Tables.append(table.other, COLUMNS, Tables.longs(fromId, toIdExclusive, 2));
    }

    /** Makes the next commit lose its race to another writer. */
    protected void duringNextCommit(Runnable otherWriter) {
        table.store.onCall(
                1,
                FailingStore.When.BEFORE,
                request -> request.is(Request.Kind.PUT_IF_ABSENT, "_versions/"),
                otherWriter);
    }

    protected static Map<Long, Object> expected(List<Long> ids, LongFunction<Object> value) {
        Map<Long, Object> values = new HashMap<>();
        ids.forEach(id -> values.put(id, value.apply(id)));
        return values;
    }
}
