package io.flinklance.internal.table.mutate.upsert;

import com.google.protobuf.ByteString;
import io.flinklance.internal.proto.MutationProto;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.mutate.LooseFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * One writer's changes in one checkpoint.
 *
 * @param key the primary key's columns
 * @param keyLog names the key of each row in {@code streams}, and the removed keys, in order
 */
public record UpsertPart(WriteSchema key, String keyLog, List<RowStream> streams) {
    public static final int FORMAT = 1;

    /** The rows of one schema. */
    public record RowStream(WriteSchema schema, List<LooseFile> files) {}

    /** The keys of all its files. */
    public List<String> files() {
        List<String> keys = new ArrayList<>();
        streams.forEach(stream -> stream.files().forEach(file -> keys.add(file.key())));
        keys.add(keyLog);
        return keys;
    }

    long rowCount() {
        return streams.stream()
                .flatMap(stream -> stream.files().stream())
                .mapToLong(LooseFile::rows)
                .sum();
    }

    public byte[] encode() {
        MutationProto.Upserts.Builder message = MutationProto.Upserts.newBuilder()
                .setFormat(FORMAT)
                .setKey(ByteString.copyFrom(key.encode()))
                .setKeyLog(keyLog);
        for (RowStream stream : streams) {
            message.addRowsBuilder()
                    .setSchema(ByteString.copyFrom(stream.schema().encode()))
                    .addAllFiles(stream.files().stream().map(LooseFile::toProto).toList());
        }
        return message.build().toByteArray();
    }

    public static UpsertPart decode(byte[] bytes) throws IOException {
        MutationProto.Upserts message = MutationProto.Upserts.parseFrom(bytes);
        if (message.getFormat() != FORMAT) {
            throw new IOException("Pending upserts have format " + message.getFormat()
                    + ", and this release reads only " + FORMAT + ". Use the release that wrote them, or a newer one.");
        }
        List<RowStream> streams = new ArrayList<>();
        for (MutationProto.UpsertedRows rows : message.getRowsList()) {
            streams.add(new RowStream(
                    WriteSchema.decode(rows.getSchema().toByteArray()),
                    rows.getFilesList().stream().map(LooseFile::fromProto).toList()));
        }
        return new UpsertPart(WriteSchema.decode(message.getKey().toByteArray()), message.getKeyLog(), streams);
    }
}
