package io.flinklance.internal.table.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import io.flinklance.internal.schema.OpaqueBytes;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.Overlay;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Verification;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

class VerifierTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyFileThatIsDamagedOrMissingIsNamed(boolean paged) {
        try (TestTable table =
                paged ? TestTable.paged(directory, true, 5) : TestTable.create(directory, TestTable.GROUPED, 2)) {
            table.delete(0, 1);
            table.fill(1, "c1", 5);
            Tables.commit(table.writer, draft -> TestTable.overlay(draft, 1, "c1", 1, 3));
            Tables.commit(table.writer, draft -> TestTable.overlay(draft, 1, "c2", 2, 3));
            assertThat(table.files("_pages").stream()
                            .map(key -> key.substring(key.indexOf('.')))
                            .distinct())
                    .hasSize(paged ? 3 : 0);
            List<String> keys = table.files("").stream()
                    .filter(key -> !key.endsWith(".json"))
                    .toList();
            assertThat(table.maintenance().verify(true, Progress.NONE).files()).isEqualTo(keys.size());

            for (String key : keys) {
                byte[] whole = table.store.get(key);
                table.store.put(key, Arrays.copyOf(whole, whole.length / 2));
                assertThat(problems(table, true)).as(key).isNotEmpty().allMatch(problem -> problem.contains(key));
                if (!key.startsWith("_versions/")) {
                    table.store.delete(key);
                    assertThat(problems(table, true)).as(key).isNotEmpty().allMatch(problem -> problem.contains(key));
                }
                table.store.put(key, whole);
            }
            assertThat(problems(table, true)).isEmpty();
        }
    }

    @Test
    void eachSharedObjectIsReadOnce() {
        try (TestTable table = TestTable.paged(directory, true, 40)) {
            table.fill(3, "c1", 5);
            table.writer.restore(30);
            table.store.reset();
            assertThat(problems(table, true)).isEmpty();
            assertThat(table.store.requests(Kind.GET, "_pages/"))
                    .isEqualTo(table.files("_pages").size());
            // A group manifest is checked whole. Look-ups then load its index, and its blocks if it has several.
            long groupBytes = ObjectStores.listTree(table.store, "_column_manifests").stream()
                    .mapToLong(ObjectInfo::size)
                    .sum();
            assertThat(table.store.bytesRead("_column_manifests/")).isBetween(groupBytes, 3 * groupBytes);
        }
    }

    @Test
    void aVersionCostsWhatItChanged() {
        try (TestTable table = PagedExpiryTest.large(directory, 2000)) {
            IntStream.range(0, 20).forEach(i -> table.delete(100L * i, 1));
            AtomicInteger fragments = new AtomicInteger();
            Verification result = table.maintenance()
                    .verify(true, (step, done, total) -> fragments.addAndGet(step.contains("fragments") ? 1 : 0));
            assertThat(result.problems()).isEmpty();
            assertThat(fragments.get()).isBetween(2021, 3000);
        }
    }

    @Test
    void itGoesOnPastADamagedPageAndGroupManifest() {
        try (TestTable table = TestTable.paged(directory, false, 30)) {
            table.fill(29, "c2", 5);
            Manifest latest = table.latest();
            List<String> pages = new ArrayList<>();
            latest.fragments().visitPages(pages::add);
            // The first page below the top ones is far from the last fragment.
            latest.fragments().visitPages(top -> !pages.remove(top));
            String group = latest.groups().refs().get(0).path();
            String file = table.writer
                    .context()
                    .resolver(latest, latest.schema().select(List.of("c2")))
                    .filesOf(latest.fragment(29))
                    .get(0)
                    .key();
            List<String> damaged = List.of(group, pages.get(0), file);
            damaged.forEach(key -> table.store.put(key, new byte[40]));
            for (boolean allVersions : List.of(false, true)) {
                List<String> problems = problems(table, allVersions);
                assertThat(problems).hasSize(3);
                damaged.forEach(key -> assertThat(problems).as(key).anyMatch(problem -> problem.contains(key)));
            }
        }
    }

    @Test
    void anOverlayMustAgreeWithItsBitmapAndFragment() {
        try (TestTable table = TestTable.paged(directory, false, 4)) {
            List<Overlay> overlays = List.of(
                    Overlay.of(1, RoaringBitmap.bitmapOf(1, 2, 3)),
                    Overlay.of(1, RoaringBitmap.bitmapOf(1, 10)),
                    new Overlay(1, OpaqueBytes.wrap(new byte[3])),
                    Overlay.of(1, new RoaringBitmap()));
            List<String> keys = new ArrayList<>();
            Tables.commit(table.writer, draft -> {
                for (int fragment = 0; fragment < 4; fragment++) {
                    DataFile file = TestTable.write(draft, "c1", 0, 2);
                    keys.add(file.key());
                    draft.replaceColumns(fragment, file.asOverlay(overlays.get(fragment)), null);
                }
            });
            table.store.delete(keys.get(3));
            List<String> problems = problems(table, false);
            List<String> causes =
                    List.of("has 2 rows, but covers 3", "has the offset 10", "is no bitmap", "does not exist");
            assertThat(problems).hasSize(4);
            for (int i = 0; i < 4; i++) {
                assertThat(problems.get(i)).contains(keys.get(i), causes.get(i));
            }
        }
    }

    @Test
    void oldVersionsAreCheckedOnlyOnRequest() {
        try (TestTable table = TestTable.create(directory, TestTable.FLAT, 2)) {
            String old = table.files("data").get(0);
            table.compact();
            table.store.delete(old);

            assertThat(problems(table, false)).isEmpty();
            assertThat(problems(table, true)).hasSize(1);
        }
    }

    @Test
    void aFailingStoreIsNotReportedAsDamage() {
        try (TestTable table = TestTable.create(directory, TestTable.FLAT, 1)) {
            table.store.failAlways(When.BEFORE, request -> request.is(Kind.GET, "data/"));

            assertThatThrownBy(() -> problems(table, true)).isExactlyInstanceOf(StorageException.class);
        }
    }

    private static List<String> problems(TestTable table, boolean allVersions) {
        return table.maintenance().verify(allVersions, Progress.NONE).problems();
    }
}
