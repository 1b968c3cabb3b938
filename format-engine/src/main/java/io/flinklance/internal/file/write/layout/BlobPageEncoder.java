package io.flinklance.internal.file.write.layout;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.write.encoding.ChunkCodec;
import io.flinklance.internal.file.write.encoding.FlatCodec;
import io.flinklance.internal.file.write.encoding.Workspace;
import io.flinklance.internal.file.write.io.EncodedPage;
import io.flinklance.internal.file.write.vector.FixedValues;
import io.flinklance.internal.file.write.vector.ValueBuffer;
import io.flinklance.internal.proto.LayoutProto.BlobLayout;
import io.flinklance.internal.proto.LayoutProto.PageLayout;
import io.flinklance.internal.schema.FileVersion;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Encodes the descriptors of a blob column in file version 2.1. */
public record BlobPageEncoder(Workspace workspace) implements PageEncoder {
    private static final int CHUNK_BYTES = 4096;

    @Override
    public @Nullable EncodedPage encode(Levels levels, ValueBuffer values) {
        // A null is an empty blob whose position carries its definition level.
        for (int i = 0; i < values.count(); i++) {
            if (levels.definitionAt(i) != 0) {
                LittleEndian.setLong(
                        values.data().array(), values.start(i), (long) levels.definitionAt(i) << Short.SIZE);
            }
        }
        ChunkCodec codec = new FlatCodec((FixedValues) values, CHUNK_BYTES);
        EncodedPage descriptors = Objects.requireNonNull(new MiniBlockPageWriter(
                        Levels.flat(values.count()), values.count(), codec, FileVersion.V2_1, workspace.pageData)
                .encode(null));
        BlobLayout.Builder blob = BlobLayout.newBuilder()
                .setDescriptors((PageLayout) descriptors.description())
                .addAllLayers(levels.layers());
        return new EncodedPage(PageLayout.newBuilder().setBlob(blob).build(), descriptors.buffers());
    }
}
