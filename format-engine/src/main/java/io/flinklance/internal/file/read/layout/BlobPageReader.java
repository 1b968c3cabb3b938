package io.flinklance.internal.file.read.layout;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.read.io.PageReader;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.file.read.vector.FixedWidthBuilder;
import io.flinklance.internal.file.read.vector.StructBuilder;

/** A page of blob descriptors. A null has size 0, and its level in bits 16 to 31 of its position. */
final class BlobPageReader implements PageReader {
    private final PageReader descriptors;
    private final NestingDecoder parents;
    private final StructBuilder leaf;
    private final FixedWidthBuilder positions;
    private final FixedWidthBuilder sizes;

    /** The inner page appends to the leaf alone. */
    BlobPageReader(PageReader descriptors, NestingDecoder parents) {
        check(parents.rowLevel() == 0, "blobs lie in a list");
        this.descriptors = descriptors;
        this.parents = parents;
        this.leaf = parents.leaf().as(StructBuilder.class);
        this.positions = FixedWidthBuilder.of(leaf.children().get(0), Long.SIZE);
        this.sizes = FixedWidthBuilder.of(leaf.children().get(1), Long.SIZE);
    }

    @Override
    public void read(long firstRow, int rowCount, long expectedEnd) {
        int start = leaf.count();
        descriptors.read(firstRow, rowCount, expectedEnd);
        byte[] levels = new byte[Math.multiplyExact(rowCount, Short.BYTES)];
        for (int i = 0; i < rowCount; i++) {
            long position = positions.numberAt(start + i);
            if (position != 0 && sizes.numberAt(start + i) == 0) {
                leaf.nulls().set(start + i);
                LittleEndian.setU16(levels, i * Short.BYTES, (int) Math.min(position >>> 16, parents.highestLevel()));
            }
        }
        parents.applyToParents(new DecodedLevels(Slice.EMPTY, Slice.of(levels), rowCount), 0, rowCount);
    }
}
