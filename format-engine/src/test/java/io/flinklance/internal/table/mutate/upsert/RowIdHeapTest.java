package io.flinklance.internal.table.mutate.upsert;

import static io.flinklance.internal.table.mutate.upsert.RandomUpserts.COLUMNS;
import static io.flinklance.internal.table.mutate.upsert.RandomUpserts.lineageBytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.internal.table.mutate.MutatedTable;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.SeparateJvm;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A committer of a flat table with stable row ids, in a JVM with little heap. */
class RowIdHeapTest {
    @TempDir
    Path directory;

    /** Takes a directory, and the numbers of commits, of rows in each and of keys. Another handle commits in between. */
    public static void main(String[] args) {
        Random random = new Random(1);
        try (MutatedTable table = new MutatedTable(Path.of(args[0]))) {
            Upserter upserter = table.upserter();
            for (int commit = 0; commit < Integer.parseInt(args[1]); commit++) {
                table.upsert(
                        upserter,
                        table.upserts(
                                COLUMNS,
                                RandomUpserts.rows(random, Integer.parseInt(args[2]), Long.parseLong(args[3]))));
                Tables.commit(table.other, draft -> draft.setConfig("seen", Long.toString(draft.version())));
                table.store.reset();
            }
            table.other.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
        }
    }

    /** The manifests that the two handles keep would not fit if each had its own copy. A compaction needs four times the size. */
    @Test
    void upsertsAndACompactionNeedAFewTimesTheEncodedSize() throws Exception {
        int fragments = 10;
        int rowsEach = 50_000;
        try (MutatedTable table = new MutatedTable(directory)) {
            RandomUpserts.create(table.other, "flat", COLUMNS, Tables.longs(0, rowsEach, 2));
            for (long i = 1; i < fragments; i++) {
                Tables.append(table.other, COLUMNS, Tables.longs(i * rowsEach, (i + 1) * rowsEach, 2));
            }
            table.commit(draft -> {
                for (Fragment fragment : draft.base().fragments()) {
                    long[] ids = LongStream.range(0, rowsEach)
                            .map(i -> i * 7919 % rowsEach * fragments + fragment.id())
                            .toArray();
                    long[] created =
                            new Random(fragment.id()).longs(rowsEach, 1, 6).toArray();
                    long[] updated =
                            new Random(fragment.id()).longs(rowsEach, 6, 11).toArray();
                    draft.rewrite(
                            List.of(fragment.id()),
                            List.of(fragment.withLineage(RowIdCodec.of(ids, created, updated))));
                }
            });
            assertThat(lineageBytes(table.manifest())).isBetween(9L << 20, 10L << 20);

            run("-Xmx80m", 4, 2000, fragments * rowsEach);

            assertThat(table.manifest().fragments()).hasSize(1);
            assertThat(Arrays.stream(RowIdCodec.rowIds(
                                    table.manifest().fragments().last()))
                            .sorted()
                            .toArray())
                    .isEqualTo(LongStream.range(0, (long) fragments * rowsEach).toArray());
        }
    }

    @Test
    @FullSuite
    void millionsOfRandomUpsertsTakeAFewBytesEach() throws Exception {
        try (MutatedTable table = new MutatedTable(directory)) {
            RandomUpserts.create(table.other, "flat", COLUMNS, Tables.longs(0, 1, 2));

            run("-Xmx128m", 70, 50_000, 3_500_000);

            assertThat(lineageBytes(table.other.context().manifest(141))).isLessThan(2 * 3_500_000);
        }
    }

    private void run(String heap, int commits, int rowsEach, int keys) throws Exception {
        SeparateJvm.run(
                0,
                List.of(Allocators.REQUIRED_FLAG, heap, "-XX:+UseSerialGC", "-Xmn12m"),
                getClass(),
                directory.toString(),
                Integer.toString(commits),
                Integer.toString(rowsEach),
                Integer.toString(keys));
    }
}
