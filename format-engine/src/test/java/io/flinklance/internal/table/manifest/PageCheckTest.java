package io.flinklance.internal.table.manifest;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

class PageCheckTest {
    @TempDir
    Path directory;

    @Test
    void aRootMustAgreeWithItsPages() {
        try (TableHandle table = Tables.handle(FailingStore.over(directory), new LayoutLimits(2, 128, 256, 3))) {
            Tables.create(table, "auto", "id int64", Tables.longs(0, 10, 1));
            IntStream.range(0, 9).forEach(i -> Tables.append(table, "id int64", Tables.longs(0, 10, 1)));
            FragmentSet sound = Tables.commit(table, Draft::fold).manifest().fragments();
            PageTree pages = sound.pages;
            long rows = sound.pagedLiveRows;
            List<Fragment> third = List.of(sound.find(2));

            assertThat(contradictions(sound)).isEmpty();
            assertThat(contradictions(new FragmentSet(third, pages, RoaringBitmap.bitmapOf(2), rows - 10)))
                    .isEmpty();
            assertThat(contradictions(new FragmentSet(List.of(), pages, RoaringBitmap.bitmapOf(2), rows)))
                    .containsExactly("counts " + rows + " rows in its pages, which have " + (rows - 10));
            assertThat(contradictions(new FragmentSet(List.of(), pages, RoaringBitmap.bitmapOf(77), rows)))
                    .containsExactly("hides fragment 77, which is in none of its pages");
            assertThat(contradictions(new FragmentSet(third, pages, new RoaringBitmap(), rows)))
                    .containsExactly("lists fragment 2 without hiding the one in its pages");
        }
    }

    private static List<String> contradictions(FragmentSet fragments) {
        return new PageCheck()
                .check(fragments, (key, check) -> {
                    check.run();
                    return true;
                })
                .contradictions();
    }
}
