package io.flinklance.internal.table.manifest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.proto.GroupProto;
import io.flinklance.internal.table.group.GroupCache;
import io.flinklance.internal.table.group.Pages;
import io.flinklance.testing.FailingStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RootBodyCodecTest {
    private RootBodyCodec codec;

    @BeforeEach
    void makeCodec(@TempDir Path directory) {
        codec = new RootBodyCodec(new Pages(FailingStore.over(directory), GroupCache.isolated()));
    }

    /** A field id below 0 gives a fragment without files. */
    private static Fragment fragment(long id, int fieldId) {
        FileLayout layout = new FileLayout(new int[] {fieldId}, new int[] {0}, 2, 2);
        List<DataFile> files =
                fieldId < 0 ? List.of() : List.of(new DataFile(id + ".lance", layout, 10, DataFile.NO_BASE));
        return new Fragment(id, 5, files, null, RowLineage.NONE);
    }

    private static List<GroupRef> groups(long revision) {
        return List.of(new GroupRef(0, "g", GroupKind.NAMED, List.of(0, 1), "", 0, revision, 0));
    }

    private static List<PageRef> pages(long revision) {
        return List.of(new PageRef("_pages/" + revision + ".page", 0, 0, 0, 1));
    }

    private RootBodyCodec.RootBody decode(List<Fragment> fragments, long groups, long pages) throws IOException {
        return codec.decode(GroupProto.PagedRoot.newBuilder()
                .addGroups(GroupedRootCodec.encode(groups(groups).get(0)))
                .setFragments(FragmentPageCodec.encode(fragments, pages(pages), pages))
                .build()
                .toByteArray());
    }

    @Test
    void aRootDecodesAlikeWhateverCameBeforeIt() throws IOException {
        Random random = new Random(1);
        List<Fragment> fragments = new ArrayList<>();
        long groups = 0;
        long pages = 0;
        for (long id = 1; id < 3_000; id++) {
            int last = fragments.size() - 1;
            int fieldId = random.nextInt(4) - 1;
            switch (last < 0 ? -1 : random.nextInt(12)) {
                case 0 -> fragments.set(last, fragment(fragments.get(last).id(), fieldId));
                case 1 -> fragments.remove(random.nextInt(fragments.size()));
                case 2 ->
                    fragments
                            .subList(random.nextInt(fragments.size()), last + 1)
                            .clear();
                case 3 -> groups++;
                case 4 -> pages++;
                default -> fragments.add(fragment(id, fieldId));
            }

            RootBodyCodec.RootBody body = decode(fragments, groups, pages);

            assertThat(body.top().fragments()).isEqualTo(fragments);
            assertThat(body.top().children()).isEqualTo(pages(pages));
            assertThat(body.top().allUpdatedAt()).isEqualTo(pages);
            assertThat(body.groups()).isEqualTo(groups(groups));
        }
    }

    @Test
    void anAppendDecodesOnlyItsOwnFragment() throws IOException {
        RootBodyCodec.RootBody before = decode(List.of(fragment(1, 0)), 0, 0);
        RootBodyCodec.RootBody after = decode(List.of(fragment(1, 0), fragment(2, 0)), 0, 0);

        assertThat(after.top().fragments().get(0))
                .isSameAs(before.top().fragments().get(0));
        assertThat(after.top().children()).isSameAs(before.top().children());
        assertThat(after.groups()).isSameAs(before.groups());
    }

    @Test
    void aFragmentOutOfOrderIsRefusedAfterKnownOnesToo() throws IOException {
        decode(List.of(fragment(2, 0)), 0, 0);

        assertThatThrownBy(() -> decode(List.of(fragment(2, 0), fragment(1, -1)), 0, 0))
                .hasMessage("fragment 1 is listed out of order");
    }
}
