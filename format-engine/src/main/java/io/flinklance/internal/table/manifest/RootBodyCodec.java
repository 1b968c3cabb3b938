package io.flinklance.internal.table.manifest;

import com.google.protobuf.ByteString;
import io.flinklance.internal.proto.GroupProto;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the {@code PagedRoot} message. After an append, the groups and pages have the same bytes as before, and the
 * fragments and their files begin with the same bytes. So this remembers the last root and decodes only the rest, and a
 * reader's neighbouring versions share their objects. Several threads may use it at once.
 */
final class RootBodyCodec {
    /** @param rest is the message without its groups and fragments */
    record RootBody(List<GroupRef> groups, FragmentPage top, GroupProto.PagedRoot rest) {}

    @SuppressWarnings("ArrayRecordComponent")
    private record KnownGroups(byte[] bytes, List<GroupRef> refs) {}

    /** The arrays hold the page's fields of fragments, the content of its field of files, and its other fields. */
    @SuppressWarnings("ArrayRecordComponent")
    private record KnownPage(
            byte[] fragments, byte[] files, byte[] others, List<FileLayout> layouts, FragmentPage page) {
        /** Entries rise by id, so those that follow can only be of new fragments if the last fragment has one. */
        boolean canGrow() {
            List<Fragment> listed = page.fragments();
            return listed.isEmpty()
                    || !listed.get(listed.size() - 1).rootFiles().isEmpty();
        }
    }

    private final PageSource pages;
    private volatile @Nullable KnownGroups lastGroups;
    private volatile @Nullable KnownPage lastPage;

    RootBodyCodec(PageSource pages) {
        this.pages = pages;
    }

    RootBody decode(byte[] message) throws IOException {
        ByteArrayOutputStream groups = new ByteArrayOutputStream();
        ByteArrayOutputStream rest = new ByteArrayOutputStream();
        ByteString page = ByteString.EMPTY;
        WireCodec in = new WireCodec(message, 0, message.length);
        while (in.next()) {
            switch (in.field()) {
                case GroupProto.PagedRoot.GROUPS_FIELD_NUMBER -> in.copyTo(groups);
                case GroupProto.PagedRoot.FRAGMENTS_FIELD_NUMBER -> page = page.concat(in.bytes());
                default -> in.copyTo(rest);
            }
        }
        return new RootBody(
                groups(groups.toByteArray()),
                page(page.toByteArray()),
                GroupProto.PagedRoot.parseFrom(rest.toByteArray()));
    }

    private List<GroupRef> groups(byte[] bytes) throws IOException {
        KnownGroups known = lastGroups;
        if (known == null || !Arrays.equals(known.bytes(), bytes)) {
            known = new KnownGroups(
                    bytes,
                    GroupedRootCodec.decode(
                            GroupProto.PagedRoot.parseFrom(bytes).getGroupsList()));
            lastGroups = known;
        }
        return known.refs();
    }

    private FragmentPage page(byte[] bytes) throws IOException {
        KnownPage known = lastPage;
        boolean mayExtend = known != null && known.canGrow() && startsWith(bytes, known.fragments());
        int start = known != null && mayExtend ? known.fragments().length : 0;
        ByteArrayOutputStream fragments = new ByteArrayOutputStream();
        ByteArrayOutputStream others = new ByteArrayOutputStream();
        byte[] files = {};
        fragments.write(bytes, 0, start);
        WireCodec in = new WireCodec(bytes, start, bytes.length - start);
        while (in.next()) {
            switch (in.field()) {
                case GroupProto.FragmentPage.FRAGMENTS_FIELD_NUMBER -> in.copyTo(fragments);
                case GroupProto.FragmentPage.FILES_FIELD_NUMBER ->
                    files = in.bytes().toByteArray();
                default -> in.copyTo(others);
            }
        }
        byte[] listed = fragments.toByteArray();
        byte[] otherFields = others.toByteArray();
        List<FileLayout> layouts = new ArrayList<>();
        FragmentPage page;
        if (known != null
                && mayExtend
                && startsWith(files, known.files())
                && Arrays.equals(otherFields, known.others())) {
            layouts.addAll(known.layouts());
            GroupProto.FragmentPage added = GroupProto.FragmentPage.newBuilder()
                    .mergeFrom(listed, start, listed.length - start)
                    .setFiles(ByteString.copyFrom(files, known.files().length, files.length - known.files().length))
                    .build();
            page = extend(known.page(), FragmentPageCodec.decode(added, layouts));
        } else {
            FragmentPage whole = FragmentPageCodec.decode(GroupProto.FragmentPage.parseFrom(bytes), layouts);
            page = extend(new FragmentPage(List.of(), whole.children(), whole.allUpdatedAt(), 0), whole);
        }
        lastPage = new KnownPage(listed, files, otherFields, layouts, page);
        return page;
    }

    private FragmentPage extend(FragmentPage page, FragmentPage added) throws IOException {
        List<Fragment> all =
                new ArrayList<>(page.fragments().size() + added.fragments().size());
        all.addAll(page.fragments());
        for (Fragment fragment : added.fragments()) {
            FragmentPageCodec.requireFollows(all, fragment);
            all.add(fragment.readBy(pages));
        }
        return new FragmentPage(all, page.children(), page.allUpdatedAt(), page.heapBytes() + added.heapBytes());
    }

    private static boolean startsWith(byte[] bytes, byte[] prefix) {
        return prefix.length <= bytes.length && Arrays.equals(bytes, 0, prefix.length, prefix, 0, prefix.length);
    }
}
