package io.flinklance.internal.file.read;

import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.FileBytes;
import io.flinklance.internal.file.read.io.RowReader;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.file.read.io.StoredColumn;
import io.flinklance.internal.file.read.vector.FixedWidthBuilder;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import io.flinklance.internal.proto.FileProto;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;

/**
 * Reads plain fixed-width columns of file version 0.1, which Lance 0.16 mixed with 2.0 in one table. A page
 * table gives the position and length of each column's part of each batch.
 */
final class LegacyFile {
    private static final int TRAILER_BYTES = 16;
    private static final int ENTRY_BYTES = 16;

    private final FileBytes file;
    private final FileProto.LegacyMetadata metadata;

    LegacyFile(FileBytes file) {
        long at = file.slice(file.size() - TRAILER_BYTES, Long.BYTES).number(0, Long.BYTES);
        long length = file.slice(at, Integer.BYTES).number(0, Integer.BYTES);
        this.file = file;
        this.metadata = Damage.parse(FileProto.LegacyMetadata.parser(), file.slice(at + Integer.BYTES, length));
    }

    long rowCount() {
        return batchCount() == 0 ? 0 : metadata.getBatchBounds(batchCount());
    }

    private int batchCount() {
        return Math.max(0, metadata.getBatchBoundsCount() - 1);
    }

    RowReader reader(LanceField field, int column, VectorBuilder builder) {
        if (!(builder instanceof FixedWidthBuilder values) || field.isDictionary()) {
            throw FileVersion.legacyRefusal();
        }
        long tableBytes = (long) batchCount() * ENTRY_BYTES;
        Slice table = file.slice(metadata.getPageTablePosition() + column * tableBytes, tableBytes);
        FileProto.ColumnMetadata.Builder pages = FileProto.ColumnMetadata.newBuilder();
        for (int batch = 0; batch < batchCount(); batch++) {
            long rows = table.number((long) batch * ENTRY_BYTES + Long.BYTES, Long.BYTES);
            pages.addPagesBuilder()
                    .setRowCount(rows)
                    .addBufferPositions(table.number((long) batch * ENTRY_BYTES, Long.BYTES))
                    .addBufferSizes(Math.multiplyExact(rows, values.width()));
        }
        return new StoredColumn(file, pages.build())
                .reader(page -> (first, count, expectedEnd) -> values.append(page.buffer(0), first, count));
    }
}
