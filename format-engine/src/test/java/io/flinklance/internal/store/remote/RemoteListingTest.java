package io.flinklance.internal.store.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.s3.MockS3.Reply;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Tables;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RemoteListingTest extends RemoteFixture {
    private static final List<String> NAMES =
            IntStream.range(100, 200).mapToObj(String::valueOf).toList();

    @Test
    void theOrderAcrossPagesIsCheckedOnceForAllStores() {
        fill();
        assertThat(names(open(), null, 1)).containsExactly("100");
        assertThat(server.take()).hasSize(2);

        ObjectStore second = open();
        assertThat(names(second, "150", 2)).containsExactly("151", "152");
        assertThat(server.take()).hasSize(1);
        assertThat(second.listsInOrderCheaply()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"1, false", "1, true", "16, false", "16, true", "1000, false"})
    void disorderIsNoticedWithinAndAcrossPages(int limit, boolean eachPageSorted) {
        fill();
        server.bucket.listIn(RemoteListingTest::shuffled, eachPageSorted);
        ObjectStore store = open();

        assertThat(names(store, null, limit)).isEqualTo(NAMES.subList(0, Math.min(limit, 100)));
        assertThat(store.listsInOrderCheaply()).isFalse();
        assertThat(open().listsInOrderCheaply()).isFalse();
        assertThat(names(store, "150", 2)).containsExactly("151", "152");
    }

    @Test
    void aWalkThroughEverythingNoticesDisorderToo() {
        fill();
        server.bucket.listIn(RemoteListingTest::shuffled, false);
        ObjectStore store = open();

        assertThat(store.listNames("d")).isEqualTo(NAMES);
        assertThat(store.listsInOrderCheaply()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aServerMayIgnoreOrRejectTheStart(boolean rejects) {
        fill();
        server.behave(call -> call.query.remove("start-after") != null && rejects
                ? Reply.error(400, "InvalidRequest")
                : call.serve());
        ObjectStore store = open();

        assertThat(names(store, "150", 2)).containsExactly("151", "152");
        assertThat(store.listsInOrderCheaply()).isFalse();
    }

    @Test
    void refusedAccessIsNoDisorder() {
        server.behave(call -> Reply.error(403, "AccessDenied"));
        ObjectStore store = open();

        assertThatThrownBy(() -> names(store, "150", 2)).hasMessageContaining("AccessDenied");
        assertThat(store.listsInOrderCheaply()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"'', ListObjectsV2", "<NextContinuationToken>1</NextContinuationToken>, the same page"})
    void aListingThatLeadsNowhereFails(String token, String message) {
        server.behave(
                call -> Reply.ok("<ListBucketResult><IsTruncated>true</IsTruncated>" + token + "</ListBucketResult>"));

        assertThatThrownBy(() -> open().list("d")).hasMessageContaining(message);
    }

    @Test
    @FullSuite
    void aTableOnAnUnorderedServerIsReadAndWrittenAtItsNewestVersion() {
        server.bucket.listIn(RemoteListingTest::shuffled, true);
        String columns = Tables.longColumns(1);
        try (TableHandle table = new TableHandle(TableContext.open("s3://bucket/t", server.options()))) {
            for (int row = 0; row < 40; row++) {
                Tables.append(table, columns, Tables.longs(row, row + 1, 1));
            }
        }
        try (TableHandle table = new TableHandle(TableContext.open("s3://bucket/t", server.options()))) {
            assertThat(Tables.rows(table.latest())).isEqualTo(Tables.longs(0, 40, 1));
            assertThat(Tables.append(table, columns, Tables.longs(40, 41, 1)).version())
                    .isEqualTo(41);
        }
    }

    private void fill() {
        NAMES.forEach(name -> server.bucket.put("t/d/" + name, BYTE));
    }

    private static List<String> names(ObjectStore store, String after, int limit) {
        return store.list("d", after, limit).stream().map(ObjectInfo::name).toList();
    }

    private static List<String> shuffled(List<String> names) {
        List<String> mixed = new ArrayList<>(names);
        Collections.shuffle(mixed, new Random(1));
        return mixed;
    }
}
