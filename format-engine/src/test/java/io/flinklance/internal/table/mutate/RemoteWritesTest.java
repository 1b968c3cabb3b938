package io.flinklance.internal.table.mutate;

import static io.flinklance.internal.table.mutate.MutatedTable.ids;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.commit.FragmentWriter;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.table.RowBatches;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.Tables;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts what the writes of the public API ask of a remote store when there are many fragments. */
class RemoteWritesTest extends MutationTestBase {
    private static final int FRAGMENTS = 64;

    @Override
    protected boolean isRemote() {
        return true;
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", "auto"})
    void aColumnIsComputedOnOneThreadAndInOrderWhileRequestsOverlap(String layout) {
        createAtOnce(layout, false, FRAGMENTS, 2);
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        List<Long> seen = new CopyOnWriteArrayList<>();

        table.watched().addColumns(Schemas.parse("v int64").toArrow(), List.of("id"), (input, output) -> {
            threads.add(Thread.currentThread());
            for (int row = 0; row < input.getRowCount(); row++) {
                long id = ((BigIntVector) input.getVector(0)).get(row);
                seen.add(id);
                ((BigIntVector) output.getVector(0)).setSafe(row, -id);
            }
        });

        assertThat(threads).containsExactly(Thread.currentThread());
        assertThat(seen).isEqualTo(ids(0, 2 * FRAGMENTS));
        assertThat(table.store.requests()).isLessThan(2 * FRAGMENTS + 20);
        assertThat(table.store.roundTrips()).isLessThan(16);
        assertThat(table.values("v")).isEqualTo(expected(seen, id -> -id));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, FRAGMENTS})
    @FullSuite
    void aComputedFileThatIsLostCommitsNothing(int lost) {
        createAtOnce("flat", false, FRAGMENTS, 2);
        long version = table.manifest().version();
        table.store.failCall(lost, When.BEFORE, request -> request.is(Kind.PUT, "data/"));

        assertThatThrownBy(() -> Tables.addMultiple(table.watched(), "v", 2)).hasMessageContaining("Injected fault");

        assertThat(table.manifest().version()).isEqualTo(version);
    }

    @Test
    void rolledFilesAreFinishedSideBySideAndDurableWhenTheyAreReturned() {
        create("flat", 1, 1);
        Manifest manifest = table.manifest();
        FileWriteOptions options = FileWriteOptions.defaults(manifest.fileVersion());
        try (FragmentWriter writer = new FragmentWriter(
                        table.store, manifest.schema(), options, table.allocator, 1, Long.MAX_VALUE);
                VectorSchemaRoot rows =
                        ArrowAssert.batch(table.allocator, manifest.schema(), Tables.longs(0, FRAGMENTS, 2))) {
            writer.write(rows);

            assertThat(writer.finish()).hasSize(FRAGMENTS).allSatisfy(fragment -> {
                DataFile file = fragment.rootFiles().get(0);
                assertThat(table.other.context().store().sizeOf(file.key(), 0)).isEqualTo(file.sizeBytes());
            });
        }
        assertThat(table.store.roundTrips()).isEqualTo(FRAGMENTS / Overlap.WIDTH);
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", "auto"})
    @FullSuite
    void anOverwriteFollowsManyLaterVersionsAndTheirCompactionSideBySide(String layout) {
        int later = 24;
        createAtOnce(layout, false, FRAGMENTS, 2);
        table.delete(ids(0, FRAGMENTS).stream().map(id -> 2 * id).toList());
        Map<Long, Object> values;
        try (RowBatches read = table.watched().latest().scan()) {
            ids(2 * FRAGMENTS, 2 * FRAGMENTS + later).forEach(id -> append(id, id + 1));
            table.other.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
            values = table.values("c1");
            table.store.reset();

            table.watched().overwrite(read);
        }

        assertThat(table.store.requests()).isLessThan(4 * FRAGMENTS + 2 * later + 20);
        assertThat(table.store.roundTrips()).isLessThan(28);
        assertThat(table.values("c1")).hasSize(FRAGMENTS + later).isEqualTo(values);
    }
}
