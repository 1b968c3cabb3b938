package io.flinklance.internal.table.manifest;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/**
 * A {@code ColumnManifest} message: the files of some fragments, with each distinct layout stored
 * once. It stays encoded and is only indexed, so it takes little more heap than storage.
 *
 * @param segments the earlier manifests of the same group, oldest first
 */
@SuppressWarnings("ArrayRecordComponent")
public record FileTable(
        byte[] bytes,
        List<GroupSegment> segments,
        List<FileLayout> layouts,
        long[] fragmentIds,
        int[] starts,
        int[] lengths)
        implements Cacheable {
    public int fragmentCount() {
        return fragmentIds.length;
    }

    public long fragmentIdAt(int position) {
        return fragmentIds[position];
    }

    public List<DataFile> filesOf(long fragmentId) throws IOException {
        int position = Arrays.binarySearch(fragmentIds, fragmentId);
        return position < 0 ? List.of() : filesAt(position);
    }

    public List<DataFile> filesAt(int position) throws IOException {
        return FileTableCodec.decodeFiles(bytes, starts[position], lengths[position], layouts);
    }

    @Override
    public long heapBytes() {
        return bytes.length
                + 16L * fragmentIds.length
                + 8 * layouts.stream().mapToLong(FileLayout::size).sum();
    }
}
