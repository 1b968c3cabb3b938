package io.flinklance.internal.table.mutate;

import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.store.Request;
import io.flinklance.internal.table.commit.FragmentWriter;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.LayoutLimits;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import org.apache.arrow.vector.VectorSchemaRoot;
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
        table = new MutatedTable(directory, LayoutLimits.DEFAULT, isRemote());
    }

    /** Whether the mutations see a store on which requests overlap. */
    protected boolean isRemote() {
        return false;
    }

    @AfterEach
    void close() {
        table.close();
    }

    /** Replaces the table, which must not have been created yet, with one that is laid out by these limits. */
    protected void useLimits(LayoutLimits limits) {
        table.close();
        table = new MutatedTable(directory, limits, isRemote());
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

    /** Makes the same as {@link #create} in two commits, which is faster for many fragments. */
    protected void createAtOnce(String layout, boolean stableRowIds, int fragments, int rowsEach) {
        TableOptions options = stableRowIds ? TableOptions.defaults().withStableRowIds() : TableOptions.defaults();
        Tables.write(
                table.other,
                RowWrites.Intent.CREATE,
                layout.equals("flat") ? options : options.withColumnGroups(layout),
                COLUMNS,
                Tables.longs(0, rowsEach, 2));
        Manifest first = table.manifest();
        FileWriteOptions files = FileWriteOptions.defaults(first.fileVersion());
        try (FragmentWriter writer = new FragmentWriter(
                        table.other.context().store(),
                        first.schema(),
                        files,
                        table.allocator,
                        rowsEach,
                        Long.MAX_VALUE);
                VectorSchemaRoot rows = ArrowAssert.batch(
                        table.allocator, first.schema(), Tables.longs(rowsEach, (long) fragments * rowsEach, 2))) {
            writer.write(rows);
            List<Fragment> written = writer.finish();
            Tables.commit(table.other, draft -> written.forEach(draft::addFragment));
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
