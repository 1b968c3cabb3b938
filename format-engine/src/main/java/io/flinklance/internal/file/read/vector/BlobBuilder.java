package io.flinklance.internal.file.read.vector;

import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.read.io.BlobFiles;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.Limits;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.FieldVector;

/** Takes blob descriptors and hands over what they describe, in the form that writers take. */
final class BlobBuilder extends StructBuilder {
    private static final int INLINE = 0;
    private static final int PACKED = 1;
    private static final int DEDICATED = 2;
    private static final int EXTERNAL = 3;

    private final LanceField field;
    private final VectorBuilder contents;
    private final BlobFiles storage;

    BlobBuilder(
            LanceField field,
            List<VectorBuilder> descriptor,
            VectorBuilder contents,
            BlobFiles storage,
            BatchMemory memory) {
        super(descriptor, memory);
        this.field = field;
        this.contents = contents;
        this.storage = storage;
    }

    @Override
    void fill(FieldVector vector) {
        int first = field.isBlobV2() ? 1 : 0;
        FixedWidthBuilder positions = children().get(first).as(FixedWidthBuilder.class);
        FixedWidthBuilder sizes = children().get(first + 1).as(FixedWidthBuilder.class);
        long inlineEnd = 0;
        long bytes = 0;
        List<BlobFiles.Extent> inSideFiles = new ArrayList<>();
        for (int row = 0; row < count(); row++) {
            if (!nulls().get(row) && kind(row) == INLINE) {
                inlineEnd = Math.max(inlineEnd, positions.numberAt(row) + sizes.numberAt(row));
            }
            if (!nulls().get(row) && kind(row) != EXTERNAL) {
                bytes += sizes.numberAt(row);
            }
            if (!nulls().get(row) && (kind(row) == PACKED || kind(row) == DEDICATED)) {
                inSideFiles.add(new BlobFiles.Extent(blobId(row), positions.numberAt(row), sizes.numberAt(row)));
            }
        }
        requireRoom(bytes);
        storage.dataFile().readAheadTo(inlineEnd);
        if (field.child("data").isPresent()) {
            storage.expect(inSideFiles);
        }
        for (int row = 0; row < count(); row++) {
            long position = positions.numberAt(row);
            long size = sizes.numberAt(row);
            // Version 2.0 has no null descriptors, and marks a null by a position without a size.
            if (nulls().get(row) || (!field.isBlobV2() && size == 0 && position != 0)) {
                contents.appendNulls(1);
            } else if (field.isBlobV2()) {
                appendStruct(row, position, size);
            } else {
                fetch(storage.dataFile(), position, size, contents);
            }
        }
        contents.moveTo(vector, count());
    }

    private int kind(int row) {
        return field.isBlobV2()
                ? (int) children().get(0).as(FixedWidthBuilder.class).numberAt(row)
                : INLINE;
    }

    private int blobId(int row) {
        return (int) children().get(3).as(FixedWidthBuilder.class).numberAt(row);
    }

    /** An external blob is given as its URI and range, since it lies outside the table. */
    private void appendStruct(int row, long position, long size) {
        int kind = kind(row);
        if (kind != INLINE && kind != PACKED && kind != DEDICATED && kind != EXTERNAL) {
            throw Damage.unknown("kind of blob");
        }
        int blobId = blobId(row);
        for (int i = 0; i < field.children().size(); i++) {
            String name = field.children().get(i).name();
            VectorBuilder target = contents.children().get(i);
            if (kind != EXTERNAL && name.equals("data")) {
                fetch(
                        kind == INLINE ? storage.dataFile() : storage.sideFile(blobId, position + size),
                        position,
                        size,
                        target);
            } else if (kind == EXTERNAL && name.equals("uri")) {
                String uri = storage.externalUri(
                        blobId, children().get(4).as(VariableWidthBuilder.class).textAt(row));
                target.as(VariableWidthBuilder.class).append(Slice.of(uri.getBytes(StandardCharsets.UTF_8)));
            } else if (kind == EXTERNAL && size != 0 && (name.equals("position") || name.equals("size"))) {
                byte[] number = new byte[Long.BYTES];
                LittleEndian.setLong(number, 0, name.equals("size") ? size : position);
                FixedWidthBuilder.of(target, Long.SIZE).append(Slice.of(number), 0, 1);
            } else {
                target.appendNulls(1);
            }
        }
        contents.advance(1);
    }

    private static void fetch(ByteSource source, long position, long size, VectorBuilder target) {
        source.checkRange(position, size);
        if (size > Limits.MAX_VALUE_BYTES) {
            throw new UnsupportedFeatureException("A blob has " + size + " bytes, over the limit of "
                    + Limits.MAX_VALUE_BYTES + ". Read its descriptor instead.");
        }
        target.as(VariableWidthBuilder.class).append(source, position, new int[] {0, (int) size}, 0, 1);
    }

    @Override
    public void clear() {
        super.clear();
        contents.clear();
    }
}
