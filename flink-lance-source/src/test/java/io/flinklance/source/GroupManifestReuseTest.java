package io.flinklance.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.store.Request;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.Tables;
import java.util.List;
import org.junit.jupiter.api.Test;

class GroupManifestReuseTest extends StageTestBase {
    /** Each is the key of a group manifest that the source has fetched since the last call. */
    private List<String> fetched() {
        List<String> keys = List.copyOf(store.keys(Request.Kind.GET, GroupRef.DIRECTORY));
        store.reset();
        return keys;
    }

    private static String manifestOf(TableHandle writer, String group) {
        return writer.context().latest().groups().refs().stream()
                .filter(ref -> ref.name().equals(group))
                .findFirst()
                .orElseThrow()
                .path();
    }

    @Test
    void acrossVersionsTheSourceFetchesOnlyTheGroupManifestsThatChanged() throws Exception {
        String columns = Tables.longColumns(3);
        // The writer has a store and a cache of its own, so it neither adds to the count nor fills the source's cache.
        try (TableHandle writer = Tables.handle(directory)) {
            Tables.create(writer, "a:id;b:c1;c:c2", columns, Tables.longs(0, 2, 3));
            Tables.commit(writer, Draft::fold);
            LanceSourceBuilder source =
                    LanceSource.builder(store.uri()).columns("id", "c1").changelog(Changelog.FULL);
            try (Stage stage = new Stage(source, 1)) {
                assertThat(stage.drain()).hasSize(2);
                assertThat(fetched()).containsExactlyInAnyOrder(manifestOf(writer, "a"), manifestOf(writer, "b"));

                for (long value = 1; value <= 3; value++) {
                    long filled = -value;
                    long reused = stage.gauge("enumerator", "groupCacheHits");
                    RowEdits.fill(writer, "c1", row -> filled);
                    assertThat(stage.tick().drain()).contains("+U[0, " + filled + "]", "+U[1, " + filled + "]");
                    assertThat(fetched()).containsExactly(manifestOf(writer, "b"));
                    assertThat(stage.gauge("enumerator", "groupCacheHits")).isGreaterThan(reused);
                }

                RowEdits.fill(writer, "c2", row -> 0L);
                Tables.append(writer, columns, Tables.longs(2, 3, 3));
                Tables.addMultiple(writer, "twice", 2);
                assertThat(stage.tick().drain()).hasSize(1);
                assertThat(fetched()).isEmpty();
            }
        }
    }
}
