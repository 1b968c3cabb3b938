package io.flinklance.internal.table.maintenance;

import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.maintenance.BackgroundMaintenance.Settings;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.SeparateJvm;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.arrow.memory.BufferAllocator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Maintenance beside rows that are large for the heap. */
class SmallHeapTest {
    private static final String COLUMNS = "id int64, body binary";
    private static final Settings COMPACTION = new Settings(true, null, null, Duration.ZERO);

    @TempDir
    Path directory;

    /** Runs the command's compaction, or three rounds of a job's. */
    public static void main(String[] args) {
        try (BufferAllocator allocator = Allocators.create();
                TableHandle table = Tables.handle(Path.of(args[0]));
                BackgroundMaintenance background =
                        new BackgroundMaintenance(table.context(), COMPACTION, FileWriteOptions::defaults, allocator)) {
            if (args[1].equals("command")) {
                table.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
                return;
            }
            for (long round = 0; round < 3; round++) {
                round(background);
                Tables.append(table, COLUMNS, List.of(row(100 + round, null)));
            }
            System.out.println("failures: " + background.failures());
        }
    }

    @Test
    void aJobSkipsLargeRowsOnceAndTheCommandNeedsFourTimesTheirSize() throws Exception {
        byte[] large = new byte[30 << 20];
        new Random(1).nextBytes(large);
        try (TableHandle table = Tables.handle(directory)) {
            // Each large value is longer than the last, so that no buffer is large enough already.
            for (long id = 0; id < 20; id++) {
                Tables.append(
                        table,
                        COLUMNS,
                        List.of(row(
                                id, id % 7 == 3 ? Arrays.copyOf(large, large.length - 17 + (int) id) : new byte[1])));
            }

            String log = outputOfMain("-Xmx80m", "job");

            assertThat(log).contains("failures: 0").doesNotContain("OutOfMemoryError");
            assertThat(log.lines().filter(line -> line.contains("does not fit its memory")))
                    .hasSize(3)
                    .anyMatch(line -> line.contains("fragment 10 of") && line.contains("more than 16 MiB"));
            assertThat(table.context().latest().fragments())
                    .extracting(Fragment::id)
                    .containsExactly(3L, 10L, 17L, 20L, 21L, 22L, 23L);

            outputOfMain("-Xmx" + (4 * 30 + 32) + "m", "command");

            assertThat(table.context().latest().fragments()).hasSize(1);
            assertThat(Tables.rows(table.latest()))
                    .hasSize(23)
                    .startsWith(row(3L, ByteString.copyFrom(large, 0, large.length - 14)));
        }
    }

    @Test
    void aFragmentOnWhichMemoryRanOutIsNotTriedAgain() {
        try (BufferAllocator allocator = Allocators.create();
                TestTable table = TestTable.create(directory, TestTable.FLAT, 17);
                BackgroundMaintenance background = table.inBackground(COMPACTION, allocator)) {
            table.store.onCall(1, When.BEFORE, request -> request.is(Kind.PUT, "data/"), SmallHeapTest::runOut);

            round(background);
            round(background);

            assertThat(background.failures()).isOne();
            assertThat(table.latest().fragments()).extracting(Fragment::id).containsExactly(16L, 17L);
            assertThat(table.files("data")).hasSize(18);
        }
    }

    @Test
    void expiryAndPublishingThatRunOutOfMemoryAreTriedAgain() {
        Settings settings = new Settings(
                false, Retention.of(1, null), directory.resolve("view").toString(), Duration.ZERO);
        try (BufferAllocator allocator = Allocators.create();
                TestTable table = TestTable.create(directory.resolve("t"), TestTable.FLAT, 3);
                BackgroundMaintenance background = table.inBackground(settings, allocator)) {
            table.store.onCall(1, When.BEFORE, request -> request.is(Kind.PUT, "_expiry/"), SmallHeapTest::runOut);
            table.store.onCall(1, When.BEFORE, request -> request.is(Kind.PUT, "_views/"), SmallHeapTest::runOut);

            round(background);
            round(background);

            assertThat(background.failures()).isEqualTo(2);
            assertThat(table.versions()).containsExactly(3L);
            assertThat(table.files("_views")).hasSize(1);
        }
    }

    private static void runOut() {
        throw new OutOfMemoryError("Java heap space");
    }

    private static void round(BackgroundMaintenance background) {
        background.tick(Long.MAX_VALUE);
        background.awaitIdle();
    }

    private String outputOfMain(String heap, String mode) throws Exception {
        return SeparateJvm.run(
                0, List.of(Allocators.REQUIRED_FLAG, heap, "-XX:+UseG1GC"), getClass(), directory.toString(), mode);
    }
}
