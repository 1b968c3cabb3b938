package io.flinklance.internal.table.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.StorageException;
import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.store.SubStore;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.maintenance.Tag;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Storage;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two expiries that keep next to nothing, and fail at random, run beside everything that needs old versions. */
class ExpiryChaosTest {
    private static final long SEED = Long.getLong("seed", 8);
    private static final int APPENDS = Integer.getInteger("appends", 40);

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<CompletableFuture<Void>> bystanders = new ArrayList<>();
    private volatile boolean writersDone;

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {TestTable.FLAT, TestTable.GROUPED})
    void onLocalDisk(String layout) {
        run(TestTable.create(directory, layout, 1), APPENDS);
    }

    @Test
    void withTinyPages() {
        run(new TestTable(TestTable.storeAt(directory), TestTable.TINY).create(TestTable.GROUPED, true, 1), APPENDS);
    }

    @FullSuite
    @ParameterizedTest
    @ValueSource(strings = TestTable.GROUPED)
    void onS3(String layout) {
        runOnServer(Storage.S3, layout);
    }

    void runOnServer(Storage storage, String layout) {
        run(storage, layout, APPENDS / 5);
    }

    private void run(Storage storage, String layout, int appends) {
        run(new TestTable(storage.newStore(directory)).create(layout, false, 1), appends);
    }

    private void run(TestTable table, int appends) {
        try (table;
                FailingStore flaky = FailingStore.over(new SubStore(table.store, ""));
                TableHandle expiring = Tables.handle(new SubStore(flaky, ""))) {
            flaky.failRandomly(SEED, 0.005, request -> request.kind() != Kind.GET);
            table.maintenance().resetConsumer("reader", 2);
            String view = table.store.uri() + "/view";
            repeat(random -> expire(expiring, random));
            repeat(random -> expire(expiring, random));
            repeat(random -> table.compact());
            repeat(random -> consume(table));
            repeat(random -> tag(table, random));
            repeat(random -> publish(table, view));

            try {
                CompletableFuture.allOf(write(table, 1, appends), write(table, 2, appends))
                        .join();
            } finally {
                writersDone = true;
                bystanders.forEach(CompletableFuture::join);
                threads.shutdown();
            }

            table.assertSound();
            assertThat(Tables.rows(table.writer.latest(), "id").stream().map(row -> row.get(0)))
                    .containsExactlyInAnyOrderElementsOf(
                            LongStream.range(0, 10 + 4L * appends).boxed().toList());
            assertThat(table.store.requests(Kind.DELETE, "_versions/")).isPositive();
        }
    }

    private CompletableFuture<Void> write(TestTable table, int writer, int appends) {
        Random random = new Random(SEED + writer);
        return CompletableFuture.runAsync(
                () -> {
                    for (int i = 0; i < appends; i++) {
                        table.append(2);
                        int choice = random.nextInt(1000);
                        Tables.commit(table.writer, draft -> fillOrFold(draft, choice));
                    }
                },
                threads);
    }

    private static void fillOrFold(Draft draft, int choice) {
        List<Fragment> fragments = draft.base().fragments().stream().toList();
        if (choice < 300) {
            TestTable.fill(draft, fragments.get(choice % fragments.size()).id(), "c1", choice);
        } else if (choice < 500 && draft.base().groups() != null) {
            draft.fold();
        }
    }

    private static void expire(TableHandle table, Random random) {
        try {
            table.maintenance().expire(Retention.of(1 + random.nextInt(2), null), false, Progress.NONE);
        } catch (StorageException e) {
            assertThat(e).hasMessageContaining("Injected");
        }
    }

    private static void consume(TestTable table) {
        Consumers consumers = new Consumers(table.writer.context());
        long next = consumers.find("reader").orElseThrow().nextVersion();
        long newest = table.latest().version();
        assertThat(table.rows(next - 1).size())
                .isLessThanOrEqualTo(table.rows(newest).size());
        consumers.advance("reader", newest + 1, false, Long.MAX_VALUE, null);
    }

    private static void tag(TestTable table, Random random) {
        List<Long> versions = table.versions();
        for (Tag tag : table.maintenance().tags()) {
            assertThat(table.rows(tag.version())).isNotEmpty();
            if (random.nextBoolean()) {
                table.maintenance().deleteTag(tag.name());
            }
        }
        long version = versions.get(random.nextInt(versions.size()));
        try {
            table.maintenance().createTag("v" + version, version);
        } catch (VersionNotFoundException tooLate) {
            assertThat(tooLate).hasMessageContaining("expired");
        }
    }

    private static void publish(TestTable table, String view) {
        try (TableHandle shown = new TableHandle(table.writer.context().openOther(view))) {
            table.maintenance().publish(view);
            // The base path is the real location, which on S3 needs options that this URI does not carry.
            if (!table.store.isRemote()) {
                assertThat(shown.maintenance().verify(true, Progress.NONE).problems())
                        .isEmpty();
            }
            shown.snapshots()
                    .list()
                    .forEach(
                            version -> assertThat(table.rows(version.version())).isNotEmpty());
        }
    }

    private void repeat(Consumer<Random> step) {
        Random random = new Random(SEED * 31 + bystanders.size());
        bystanders.add(CompletableFuture.runAsync(
                () -> {
                    while (!writersDone) {
                        step.accept(random);
                        LockSupport.parkNanos(random.nextInt(10_000_000));
                    }
                },
                threads));
    }
}
