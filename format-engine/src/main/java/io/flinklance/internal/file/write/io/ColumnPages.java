package io.flinklance.internal.file.write.io;

import com.google.protobuf.Message;
import io.flinklance.internal.file.FileFormat;
import io.flinklance.internal.proto.ArrayProto;
import io.flinklance.internal.proto.ArrayProto.ColumnEncoding;
import io.flinklance.internal.proto.FileProto.ColumnMetadata;
import io.flinklance.internal.proto.FileProto.EncodingSource;
import io.flinklance.internal.proto.FileProto.Page;
import io.flinklance.internal.proto.FileProto.TypedMessage;
import io.flinklance.internal.proto.LayoutProto.PageLayout;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;

/** Writes the pages of one column of the file, and remembers where they are. */
public final class ColumnPages {
    private static final ColumnEncoding VALUES = ColumnEncoding.newBuilder()
            .setValues(ArrayProto.Nothing.getDefaultInstance())
            .build();
    private static final ColumnMetadata PLAIN_COLUMN = metadata(VALUES);
    private static final ColumnMetadata BLOB_COLUMN = metadata(ColumnEncoding.newBuilder()
            .setBlob(ColumnEncoding.Blob.newBuilder().setInner(VALUES))
            .build());

    private final int fieldId;
    private final FileOutput file;

    // Joined messages parse as one, and as bytes a page takes a fraction of the heap.
    private final ByteBuilder metadata = new ByteBuilder();

    public ColumnPages(LanceField field, FileVersion version, FileOutput file) {
        this.fieldId = field.id();
        this.file = file;
        append(version == FileVersion.V2_0 && field.isBlob() ? BLOB_COLUMN : PLAIN_COLUMN);
    }

    public int fieldId() {
        return fieldId;
    }

    public ByteBuilder metadata() {
        return metadata;
    }

    public void write(EncodedPage encoded, long rows, long firstRow) {
        Page.Builder page = Page.newBuilder();
        for (ByteBuilder buffer : encoded.buffers()) {
            page.addBufferPositions(file.align()).addBufferSizes(buffer.size());
            file.write(buffer);
        }
        add(page, encoded.description(), rows, firstRow);
    }

    /** Records a page whose one buffer is in the file already. */
    public void addWritten(Message description, long position, long size, long rows, long firstRow) {
        add(Page.newBuilder().addBufferPositions(position).addBufferSizes(size), description, rows, firstRow);
    }

    private void add(Page.Builder page, Message description, long rows, long firstRow) {
        boolean structural = description instanceof PageLayout;
        String type = structural ? FileFormat.PAGE_LAYOUT_URL : FileFormat.ARRAY_ENCODING_URL;
        page.setRowCount(rows).setFirstRow(structural ? firstRow : 0).setEncoding(inline(type, description));
        append(ColumnMetadata.newBuilder().addPages(page).build());
    }

    private void append(ColumnMetadata part) {
        byte[] bytes = part.toByteArray();
        metadata.put(bytes, 0, bytes.length);
    }

    private static ColumnMetadata metadata(ColumnEncoding encoding) {
        return ColumnMetadata.newBuilder()
                .setEncoding(inline(FileFormat.COLUMN_ENCODING_URL, encoding))
                .build();
    }

    private static EncodingSource inline(String type, Message message) {
        TypedMessage.Builder typed = TypedMessage.newBuilder().setTypeUrl(type).setValue(message.toByteString());
        return EncodingSource.newBuilder()
                .setInline(EncodingSource.Inline.newBuilder().setMessage(typed))
                .build();
    }
}
