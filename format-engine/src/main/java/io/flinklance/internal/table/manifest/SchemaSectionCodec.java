package io.flinklance.internal.table.manifest;

import com.google.protobuf.ByteString;
import io.flinklance.CorruptDataException;
import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.proto.TableProto;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.schema.SchemaCodec;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Codes a manifest's schema, remembering the last one, as most versions repeat it. */
final class SchemaSectionCodec {
    private record CodedSchema(ByteString bytes, LanceSchema schema) {}

    private volatile @Nullable CodedSchema last;

    LanceSchema decode(ByteString bytes) throws IOException {
        CodedSchema known = last;
        if (known == null || !known.bytes().equals(bytes)) {
            known = new CodedSchema(bytes, parse(TableProto.SchemaSection.parseFrom(bytes)));
            last = known;
        }
        return known.schema();
    }

    private static LanceSchema parse(TableProto.SchemaSection section) throws IOException {
        try {
            return SchemaCodec.decode(section.getFieldsList(), section.getMetadataMap());
        } catch (CorruptDataException | SchemaMismatchException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    ByteString encode(LanceSchema schema) {
        CodedSchema known = last;
        if (known == null || !known.schema().equals(schema)) {
            TableProto.SchemaSection section = TableProto.SchemaSection.newBuilder()
                    .addAllFields(SchemaCodec.encode(schema))
                    .putAllMetadata(SchemaCodec.encodeMetadata(schema.metadata()))
                    .build();
            known = new CodedSchema(section.toByteString(), schema);
            last = known;
        }
        return known.bytes();
    }
}
