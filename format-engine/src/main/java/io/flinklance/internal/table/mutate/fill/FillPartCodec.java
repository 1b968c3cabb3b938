package io.flinklance.internal.table.mutate.fill;

import com.google.protobuf.ByteString;
import io.flinklance.internal.proto.MutationProto;
import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.commit.WriteSchemaCodec;
import io.flinklance.internal.table.lineage.FragmentMark;
import io.flinklance.internal.table.lineage.Placement;
import io.flinklance.internal.table.mutate.LooseFileCodec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The stored form of a {@link FillPart}. It carries its own format number. */
public final class FillPartCodec {
    private static final int FORMAT = 1;

    private FillPartCodec() {}

    static byte[] encode(List<StagedFile> files) {
        MutationProto.StagedFiles.Builder message =
                MutationProto.StagedFiles.newBuilder().setFormat(FORMAT);
        Map<WriteSchema, Integer> schemas = new LinkedHashMap<>();
        for (StagedFile staged : files) {
            MutationProto.StagedFile.Builder file = message.addFilesBuilder()
                    .setFile(LooseFileCodec.encode(staged.file()))
                    .setSchema(schemas.computeIfAbsent(staged.schema(), schema -> schemas.size()))
                    .setDecodedBytes(staged.decodedBytes())
                    .setStagedAt(staged.stagedAt());
            staged.placements().forEach(placement -> file.addPlacements(encode(placement)));
            StagedFile.RowKeys keys = staged.keys();
            if (keys != null) {
                file.setKeyLog(keys.log()).setKey(schemas.computeIfAbsent(keys.columns(), schema -> schemas.size()));
            }
        }
        schemas.keySet().forEach(schema -> message.addSchemas(ByteString.copyFrom(WriteSchemaCodec.encode(schema))));
        return message.build().toByteArray();
    }

    private static MutationProto.Placement encode(Placement placement) {
        FragmentMark mark = placement.fragment();
        return MutationProto.Placement.newBuilder()
                .setVersion(mark.version())
                .setFragmentId(mark.fragmentId())
                .setPhysicalRows(mark.physicalRows())
                .setFilePath(mark.filePath())
                .setRows(ByteString.copyFrom(Deletions.encode(placement.rows())))
                .setOffsets(ByteString.copyFrom(Deletions.encode(placement.offsets())))
                .build();
    }

    public static FillPart decode(byte[] bytes) throws IOException {
        MutationProto.StagedFiles message = MutationProto.StagedFiles.parseFrom(bytes);
        if (message.getFormat() != FORMAT) {
            throw new IOException("Staged values have format " + message.getFormat() + ", and this release reads only "
                    + FORMAT + ". Use the release that wrote them, or a newer one.");
        }
        List<WriteSchema> schemas = new ArrayList<>();
        for (ByteString schema : message.getSchemasList()) {
            schemas.add(WriteSchemaCodec.decode(schema.toByteArray()));
        }
        List<StagedFile> files = new ArrayList<>();
        for (MutationProto.StagedFile file : message.getFilesList()) {
            List<Placement> placements = new ArrayList<>();
            for (MutationProto.Placement placement : file.getPlacementsList()) {
                placements.add(decode(placement));
            }
            files.add(new StagedFile(
                    schemas.get(file.getSchema()),
                    LooseFileCodec.decode(file.getFile()),
                    file.getDecodedBytes(),
                    file.getStagedAt(),
                    placements,
                    file.getKeyLog().isEmpty()
                            ? null
                            : new StagedFile.RowKeys(schemas.get(file.getKey()), file.getKeyLog())));
        }
        return new FillPart(files);
    }

    private static Placement decode(MutationProto.Placement message) throws IOException {
        Placement placement = Placement.empty(new FragmentMark(
                message.getVersion(), message.getFragmentId(), message.getPhysicalRows(), message.getFilePath()));
        placement.rows().deserialize(message.getRows().asReadOnlyByteBuffer());
        placement.offsets().deserialize(message.getOffsets().asReadOnlyByteBuffer());
        return placement;
    }
}
