package io.flinklance.internal.table.manifest;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.group.GroupCache;
import io.flinklance.internal.table.group.Pages;
import io.flinklance.testing.FailingStore;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PagedFragmentSetTest {
    private static final LayoutLimits FOUR_TO_A_PAGE = new LayoutLimits(2, 256, 256, 3);

    @TempDir
    Path directory;

    private static Fragment fragment(long id, long rows) {
        return new Fragment(id, rows, List.of(), null, RowLineage.NONE);
    }

    private static PageTreeWriter writer(FailingStore store) {
        return new PageTreeWriter(new Pages(store, GroupCache.isolated(0)), FOUR_TO_A_PAGE, store::put);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void behavesAsAListThroughRandomEdits(long seed) {
        Random random = new Random(seed);
        FailingStore store = FailingStore.over(directory);
        PageTreeWriter writer = new PageTreeWriter(new Pages(store, GroupCache.isolated()), FOUR_TO_A_PAGE, store::put);
        TreeMap<Long, Fragment> model = new TreeMap<>();
        FragmentSet set = FragmentSet.EMPTY;
        // Ids pass 2^31, where a signed int would go wrong.
        long firstId = Integer.MAX_VALUE - 100L;
        long nextId = firstId;
        int highestLevel = 0;
        for (int step = 0; step < 120; step++) {
            FragmentSet before = set;
            List<Fragment> was = List.copyOf(model.values());
            FragmentEditor editor = set.edit();
            double share = random.nextInt(30) == 0 ? 0.9 : 0.03;
            for (Fragment old : was) {
                if (random.nextDouble() < share / 2) {
                    editor.remove(old.id());
                    model.remove(old.id());
                } else if (random.nextDouble() < share) {
                    Fragment changed = fragment(old.id(), 1 + random.nextInt(3));
                    editor.replace(changed);
                    model.put(old.id(), changed);
                }
            }
            for (int added = random.nextInt(8); added > 0; added--) {
                model.put(nextId, fragment(nextId, 1 + random.nextInt(3)));
                editor.add(model.get(nextId++));
            }
            set = random.nextBoolean() ? editor.result() : editor.result().paged(writer, f -> f.id() % 11 == 0);
            highestLevel = Math.max(
                    highestLevel,
                    set.pages.isEmpty() ? 0 : set.pages.top().get(0).level());

            List<Fragment> is = List.copyOf(model.values());
            assertThat(set).containsExactlyElementsOf(is);
            assertThat(set.size()).isEqualTo(is.size());
            assertThat(set.liveRows()).isEqualTo(FragmentSet.liveRows(is));
            for (long id = firstId - 1; id <= nextId; id++) {
                assertThat(set.find(id)).isEqualTo(model.get(id));
                assertThat(set.contains(id)).isEqualTo(model.containsKey(id));
                assertThat(set.hasIdWithin(id, id + 2))
                        .isEqualTo(!model.subMap(id, id + 3).isEmpty());
            }
            int position = random.nextInt(is.size() + 1);
            assertThat(set.from(position)).toIterable().containsExactlyElementsOf(is.subList(position, is.size()));
            FragmentSet after = set;
            List<String> expected = changes(to -> FragmentSet.of(was).diff(FragmentSet.of(is), (a, b) -> true, to));
            assertThat(changes(to -> before.diff(after, (a, b) -> true, to))).isEqualTo(expected);
            assertThat(changes(to -> before.diff(after, before.idsThatMayDiffer(after), (a, b) -> true, to)))
                    .isEqualTo(expected);
        }
        assertThat(highestLevel).isGreaterThanOrEqualTo(2);
    }

    private static List<String> changes(Consumer<FragmentSet.DiffListener> diff) {
        List<String> events = new ArrayList<>();
        diff.accept(new FragmentSet.DiffListener() {
            @Override
            public void removed(int position, Fragment fragment) {
                events.add("-" + position + " " + fragment.id());
            }

            @Override
            public void kept(int olderPosition, Fragment before, int newerPosition, Fragment after) {
                if (!before.equals(after)) {
                    events.add(olderPosition + "=" + newerPosition + " " + after.id());
                }
            }

            @Override
            public void added(int position, Fragment fragment) {
                events.add("+" + position + " " + fragment.id());
            }
        });
        Collections.sort(events);
        return events;
    }

    @Test
    void oneChangeRewritesAndComparesOnePageOfEachLevel() {
        FailingStore store = FailingStore.over(directory);
        FragmentSet before = FragmentSet.of(
                        LongStream.range(0, 400).mapToObj(id -> fragment(id, 5)).toList())
                .paged(writer(store), f -> false);
        int levels = before.pages.top().get(0).level() + 1;
        FragmentEditor editor = before.edit();
        editor.replace(fragment(200, 1));
        store.reset();

        FragmentSet after = editor.result().paged(writer(store), f -> false);
        assertThat(store.requests(Kind.PUT)).isEqualTo(levels).isGreaterThan(3);

        store.reset();
        assertThat(before.idsThatMayDiffer(after).toArray()).containsExactly(200, 201, 202, 203);
        assertThat(store.requests(Kind.GET)).isEqualTo(2L * (levels - 1));
    }
}
