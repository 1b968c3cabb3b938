package io.flinklance.internal.file.read.layout;

import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.PageReader;
import io.flinklance.internal.file.read.io.RowReader;
import io.flinklance.internal.file.read.io.StoredColumn;
import io.flinklance.internal.file.read.io.StoredPage;
import io.flinklance.internal.file.read.vector.ListBuilder;
import io.flinklance.internal.proto.LayoutProto;
import io.flinklance.internal.proto.LayoutProto.Layer;
import io.flinklance.internal.proto.LayoutProto.PageLayout;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Reads the one column of a leaf, with the levels of all its parents. */
final class LeafReader implements RowReader {
    private final LeafPath path;
    private final boolean blobV2;
    private final RowReader column;
    private final int storedRowsPerRow;
    private final int[] phases;

    LeafReader(StoredColumn stored, LeafPath path, boolean blobV2) {
        this.path = path;
        this.blobV2 = blobV2;
        this.column = stored.reader(page -> open(page, Damage.parse(PageLayout.parser(), page.encoding()), path));
        this.storedRowsPerRow = path.rowsPerSlot(path.builders().size() - 1);
        this.phases = new int[path.builders().size()];
        for (int i = 1; i < path.builders().size(); i++) {
            if (path.builders().get(i) instanceof ListBuilder && path.rowsPerSlot(i) != 1) {
                throw new UnsupportedFeatureException(
                        "A fixed-size list of structs inside a list has no stored form that Lance itself can read.");
            }
        }
    }

    @Override
    public void expect(long firstRow, long rowCount) {
        column.expect(Math.multiplyExact(firstRow, storedRowsPerRow), Math.multiplyExact(rowCount, storedRowsPerRow));
    }

    @Override
    public void read(long firstRow, int rowCount) {
        Arrays.fill(phases, 0);
        column.read(Math.multiplyExact(firstRow, storedRowsPerRow), Math.multiplyExact(rowCount, storedRowsPerRow));
    }

    private PageReader open(StoredPage page, PageLayout layout, LeafPath target) {
        return switch (layout.getKindCase()) {
            case MINI_BLOCK ->
                new MiniBlockPageReader(
                        page,
                        layout.getMiniBlock(),
                        nesting(target, layout.getMiniBlock().getLayersList()));
            case FULL_ZIP ->
                new FullZipPageReader(
                        page,
                        layout.getFullZip(),
                        nesting(target, layout.getFullZip().getLayersList()));
            case CONSTANT ->
                new ConstantPageReader(
                        page,
                        layout.getConstant(),
                        nesting(target, constantLayers(page, layout.getConstant(), target)));
            case BLOB ->
                new BlobPageReader(
                        open(page, layout.getBlob().getDescriptors(), new LeafPath(List.of(path.leaf()), 1)),
                        nesting(target, layout.getBlob().getLayersList()));
            case KIND_NOT_SET -> throw Damage.unknown("page layout");
        };
    }

    /** Lance 7 lists one layer too many for a blob's descriptor, which has no nulls and so takes no level. */
    private NestingDecoder nesting(LeafPath target, List<Layer> layers) {
        boolean surplus = blobV2 && layers.size() > target.builders().size() && layers.get(0) == Layer.VALID_ITEM;
        return new NestingDecoder(target, surplus ? layers.subList(1, layers.size()) : layers, phases);
    }

    /** A page without levels may list only its leaf. */
    private static List<Layer> constantLayers(StoredPage page, LayoutProto.ConstantLayout layout, LeafPath target) {
        return page.buffers().size() < 2
                ? Collections.nCopies(target.builders().size(), Layer.VALID_ITEM)
                : layout.getLayersList();
    }
}
