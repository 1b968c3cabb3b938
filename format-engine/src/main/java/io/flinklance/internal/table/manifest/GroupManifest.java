package io.flinklance.internal.table.manifest;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One object of a group, without the entries that are read block by block.
 *
 * @param segments the earlier manifests of the same group, oldest first
 * @param blocks by rising fragment id
 * @param onlyBlock the entries, if there is one block and it came with the first request, as always in revision 1
 */
public record GroupManifest(
        long sizeBytes,
        List<GroupSegment> segments,
        List<EntryBlock> blocks,
        @Nullable FileTable onlyBlock) implements Cacheable {
    private static final int HEAP_PER_SEGMENT = 160;
    private static final int HEAP_PER_BLOCK = 48;

    /** Where in the object the entries of a range of fragments lie. */
    public record EntryBlock(long firstId, long lastId, long offset, int length) {}

    public @Nullable EntryBlock blockOf(long fragmentId) {
        int at = FragmentSet.countBelow(
                fragmentId, blocks.size(), n -> blocks.get(n).lastId());
        return at < blocks.size() && blocks.get(at).firstId() <= fragmentId ? blocks.get(at) : null;
    }

    @Override
    public long heapBytes() {
        return (long) HEAP_PER_SEGMENT * segments.size()
                + (onlyBlock == null ? (long) HEAP_PER_BLOCK * blocks.size() : onlyBlock.heapBytes());
    }
}
