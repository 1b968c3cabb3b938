package io.flinklance.internal.table.manifest;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class FragmentSetTest {
    private static Fragment fragment(long id, long rows) {
        return new Fragment(id, rows, List.of(), null, RowLineage.NONE);
    }

    private static FragmentSet withIds(long... ids) {
        return FragmentSet.of(
                Arrays.stream(ids).mapToObj(id -> fragment(id, 10)).toList());
    }

    @Test
    void findsFragmentsByIdInAnyOrder() {
        for (FragmentSet set : List.of(withIds(2, 5, 9), withIds(9, 2, 5))) {
            assertThat(LongStream.range(0, 12).mapToObj(set::find).filter(Objects::nonNull))
                    .containsExactly(fragment(2, 10), fragment(5, 10), fragment(9, 10));
            assertThat(set.maxId()).isEqualTo(9);
            assertThat(set.liveRows()).isEqualTo(30);
            assertThat(set.hasIdWithin(3, 5)).isTrue();
            assertThat(set.hasIdWithin(6, 8)).isFalse();
            assertThat(set.hasIdWithin(10, 20)).isFalse();
            assertThat(set.repeatsAnId()).isFalse();
        }
        assertThat(FragmentSet.EMPTY.maxId()).isEqualTo(-1);
        assertThat(withIds(1, 1).repeatsAnId()).isTrue();
    }

    @Test
    void anEditListsFragmentsByRisingId() {
        FragmentEditor editor = withIds(9, 2, 5).edit();
        editor.replace(fragment(9, 1));
        editor.remove(5);
        editor.add(fragment(10, 2));

        assertThat(editor.result()).containsExactly(fragment(2, 10), fragment(9, 1), fragment(10, 2));
    }

    @Test
    void aDiffPairsEachFragmentOnce() {
        FragmentSet newer = FragmentSet.of(List.of(fragment(1, 10), fragment(2, 99), fragment(3, 10)));
        List<String> events = new ArrayList<>();
        withIds(0, 1, 1, 2).diff(newer, Fragment::equals, new FragmentSet.DiffListener() {
            @Override
            public void removed(int position, Fragment fragment) {
                events.add("-" + position);
            }

            @Override
            public void kept(int olderPosition, Fragment before, int newerPosition, Fragment after) {
                events.add(olderPosition + "=" + newerPosition);
            }

            @Override
            public void added(int position, Fragment fragment) {
                events.add("+" + position);
            }
        });
        assertThat(events).containsExactly("-0", "1=0", "-2", "-3", "+1", "+2");
    }
}
