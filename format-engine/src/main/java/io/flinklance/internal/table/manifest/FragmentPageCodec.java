package io.flinklance.internal.table.manifest;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.flinklance.internal.proto.GroupProto;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Codes a {@link FragmentPage}, as a page and as a part of a root of revision 2. */
final class FragmentPageCodec {
    private static final int MAX_LEVEL = 32;
    private static final long MAX_ID = 0xFFFF_FFFFL;

    /** These are the rough sizes of a decoded fragment or reference, and of each thing that it may have. */
    private static final int HEAP_PER_ITEM = 64;

    private static final int HEAP_PER_PART = 200;

    /** This is the encoded size of an entry or a key, besides its path. */
    private static final int ENTRY_OVERHEAD = 16;

    private FragmentPageCodec() {}

    static GroupProto.FragmentPage encode(List<Fragment> fragments, List<PageRef> children, long allUpdatedAt) {
        GroupProto.FragmentPage.Builder page =
                GroupProto.FragmentPage.newBuilder().setAllUpdatedAt(allUpdatedAt);
        for (Fragment fragment : fragments) {
            page.addFragments(UnsafeByteOperations.unsafeWrap(FragmentCodec.encode(inlinePart(fragment), false)));
            RowLineage lineage = fragment.lineage();
            if (!lineage.isInline()) {
                page.addSequencesBuilder()
                        .setFragmentId(fragment.id())
                        .setRowIds(lineage.ids().key())
                        .setCreatedAt(lineage.created().key())
                        .setUpdatedAt(lineage.updated().key());
            }
        }
        for (PageRef child : children) {
            page.addPagesBuilder()
                    .setPath(child.path())
                    .setLevel(child.level())
                    .setFirstId(child.firstId())
                    .setLastId(child.lastId())
                    .setCount(child.count());
        }
        return page.setFiles(encodeFiles(fragments)).build();
    }

    /** Returns the bytes of a page's object. */
    static byte[] seal(FragmentPage page) {
        return FrameCodec.seal(
                encode(page.fragments(), page.children(), page.allUpdatedAt()).toByteArray());
    }

    static ByteString encodeFiles(List<Fragment> fragments) {
        FileTableCodec files = new FileTableCodec();
        fragments.forEach(fragment -> files.add(fragment.id(), fragment.rootFiles()));
        return UnsafeByteOperations.unsafeWrap(files.encode(List.of()));
    }

    private static Fragment inlinePart(Fragment fragment) {
        return fragment.lineage().isInline()
                ? fragment
                : fragment.withLineage(fragment.lineage().map(sequence -> RowSequence.of(sequence.inline())));
    }

    /** Estimates what a fragment adds to a root or a page, leaving out the layouts of its files. */
    static long size(Fragment fragment) {
        long size = FragmentCodec.framedSize(FragmentCodec.size(inlinePart(fragment), false));
        for (DataFile file : fragment.rootFiles()) {
            size += FileTableCodec.size(file);
        }
        for (String key : fragment.lineage().storedKeys()) {
            size += key.length() + ENTRY_OVERHEAD;
        }
        return size;
    }

    static FragmentPage decodePage(byte[] message) throws IOException {
        FragmentPage page = decode(GroupProto.FragmentPage.parseFrom(message), new ArrayList<>());
        if (page.fragments().isEmpty() == page.children().isEmpty()) {
            throw new IOException("it does not hold either fragments or pages");
        }
        return page;
    }

    /** @param layouts gains those that the page lists, after any that the files may refer to besides */
    static FragmentPage decode(GroupProto.FragmentPage page, List<FileLayout> layouts) throws IOException {
        FragmentCodec codec = new FragmentCodec();
        List<Fragment> fragments = new ArrayList<>(page.getFragmentsCount());
        long heap = page.getSerializedSize() + (long) HEAP_PER_PART * page.getPagesCount();
        int sequences = 0;
        for (ByteString encoded : page.getFragmentsList()) {
            Fragment fragment = codec.decode(encoded.toByteArray());
            requireFollows(fragments, fragment);
            if (sequences < page.getSequencesCount()
                    && page.getSequences(sequences).getFragmentId() == fragment.id()) {
                fragment = fragment.withLineage(stored(fragment.lineage(), page.getSequences(sequences++)));
            }
            fragments.add(fragment);
            heap += HEAP_PER_ITEM
                    + (fragment.deletion() == null ? 0 : HEAP_PER_ITEM)
                    + (fragment.lineage().equals(RowLineage.NONE) ? 0 : HEAP_PER_PART);
        }
        if (sequences < page.getSequencesCount()) {
            throw new IOException("it lists row ids of the missing fragment "
                    + page.getSequences(sequences).getFragmentId());
        }
        heap += attachFiles(page.getFiles(), 2, fragments, layouts);
        return new FragmentPage(fragments, children(page), page.getAllUpdatedAt(), heap);
    }

    static void requireFollows(List<Fragment> earlier, Fragment fragment) throws IOException {
        if (!earlier.isEmpty()
                && fragment.id() <= earlier.get(earlier.size() - 1).id()) {
            throw new IOException("fragment " + fragment.id() + " is listed out of order");
        }
    }

    private static RowLineage stored(RowLineage inline, GroupProto.StoredSequences keys) {
        return new RowLineage(
                inline.ids().orStoredAt(keys.getRowIds()),
                inline.created().orStoredAt(keys.getCreatedAt()),
                inline.updated().orStoredAt(keys.getUpdatedAt()));
    }

    /** Gives the fragments the files that an encoded file table lists, and returns the heap that those take. */
    static long attachFiles(ByteString encoded, int revision, List<Fragment> fragments, List<FileLayout> layouts)
            throws IOException {
        byte[] bytes = encoded.toByteArray();
        FileTable files = FileTableCodec.decode(bytes, bytes.length, revision, layouts);
        long heap = files.heapBytes();
        int next = 0;
        for (int i = 0; i < fragments.size() && next < files.fragmentCount(); i++) {
            if (fragments.get(i).id() == files.fragmentIdAt(next)) {
                fragments.set(i, fragments.get(i).withRootFiles(files.filesAt(next++)));
                heap += (long) HEAP_PER_ITEM * fragments.get(i).rootFiles().size();
            }
        }
        if (next < files.fragmentCount()) {
            throw new IOException("it lists files of the missing fragment " + files.fragmentIdAt(next));
        }
        return heap;
    }

    private static List<PageRef> children(GroupProto.FragmentPage page) throws IOException {
        List<PageRef> children = new ArrayList<>(page.getPagesCount());
        long previous = -1;
        for (GroupProto.PageRef ref : page.getPagesList()) {
            boolean idsFit =
                    ref.getFirstId() > previous && ref.getLastId() >= ref.getFirstId() && ref.getLastId() <= MAX_ID;
            if (!idsFit
                    || ref.getCount() < 1
                    || ref.getCount() > ref.getLastId() - ref.getFirstId() + 1
                    || ref.getLevel() < 0
                    || ref.getLevel() > MAX_LEVEL
                    || ref.getLevel() != page.getPages(0).getLevel()) {
                throw new IOException("its reference to " + ref.getPath() + " has an impossible range or level");
            }
            previous = ref.getLastId();
            children.add(new PageRef(ref.getPath(), ref.getLevel(), ref.getFirstId(), ref.getLastId(), ref.getCount()));
        }
        return children;
    }
}
