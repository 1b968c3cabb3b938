package io.flinklance.internal.table.commit;

import io.flinklance.internal.proto.TableProto;
import io.flinklance.internal.schema.SchemaCodec;
import io.flinklance.internal.table.lineage.TableMark;
import io.flinklance.internal.table.lineage.TableMarkCodec;
import java.io.IOException;

/** Codes a {@link WriteSchema} as checkpoints and staged fills keep it. */
public final class WriteSchemaCodec {
    private WriteSchemaCodec() {}

    public static byte[] encode(WriteSchema written) {
        TableProto.PendingSchema.Builder message = TableProto.PendingSchema.newBuilder()
                .setVersion(written.version())
                .setFirstNewId(written.firstNewId())
                .addAllFields(SchemaCodec.encode(written.schema()))
                .putAllMetadata(SchemaCodec.encodeMetadata(written.schema().metadata()));
        TableMark seen = written.seen();
        return (seen == null ? message : message.setSeen(TableMarkCodec.encode(seen)))
                .build()
                .toByteArray();
    }

    public static WriteSchema decode(byte[] bytes) throws IOException {
        TableProto.PendingSchema parsed = TableProto.PendingSchema.parseFrom(bytes);
        return new WriteSchema(
                parsed.getVersion(),
                SchemaCodec.decode(parsed.getFieldsList(), parsed.getMetadataMap()),
                parsed.getFirstNewId(),
                parsed.hasSeen() ? TableMarkCodec.decode(parsed.getSeen()) : null);
    }
}
