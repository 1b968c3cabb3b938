package io.flinklance.internal.table.mutate.upsert;

import com.google.protobuf.ByteString;
import io.flinklance.internal.proto.MutationProto;
import io.flinklance.internal.table.commit.WriteSchemaCodec;
import io.flinklance.internal.table.mutate.LooseFileCodec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The stored form of an {@link UpsertPart}. It carries its own format number. */
public final class UpsertPartCodec {
    /** Format 1 lacks the size of the key log. */
    private static final int FORMAT = 2;

    private UpsertPartCodec() {}

    static byte[] encode(UpsertPart part) {
        MutationProto.Upserts.Builder message = MutationProto.Upserts.newBuilder()
                .setFormat(FORMAT)
                .setKey(ByteString.copyFrom(WriteSchemaCodec.encode(part.key())))
                .setKeyLog(part.keyLog())
                .setKeyLogSize(part.keyLogBytes());
        for (UpsertPart.RowStream stream : part.streams()) {
            message.addRowsBuilder()
                    .setSchema(ByteString.copyFrom(WriteSchemaCodec.encode(stream.schema())))
                    .addAllFiles(
                            stream.files().stream().map(LooseFileCodec::encode).toList());
        }
        return message.build().toByteArray();
    }

    public static UpsertPart decode(byte[] bytes) throws IOException {
        MutationProto.Upserts message = MutationProto.Upserts.parseFrom(bytes);
        if (message.getFormat() < 1 || message.getFormat() > FORMAT) {
            throw new IOException("Pending upserts have format " + message.getFormat()
                    + ", and this release reads 1 to " + FORMAT + ". Use the release that wrote them, or a newer one.");
        }
        List<UpsertPart.RowStream> streams = new ArrayList<>();
        for (MutationProto.UpsertedRows rows : message.getRowsList()) {
            streams.add(new UpsertPart.RowStream(
                    WriteSchemaCodec.decode(rows.getSchema().toByteArray()),
                    rows.getFilesList().stream().map(LooseFileCodec::decode).toList()));
        }
        return new UpsertPart(
                WriteSchemaCodec.decode(message.getKey().toByteArray()),
                message.getKeyLog(),
                message.getKeyLogSize(),
                streams);
    }
}
