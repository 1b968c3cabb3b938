package io.flinklance.internal.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.flinklance.CorruptDataException;
import io.flinklance.internal.proto.SchemaProto;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SchemaCodecTest {
    @Test
    void fieldsKeepTheirOrderAndWhatIsNotUnderstood() throws Exception {
        ByteString unknownField99 = ByteString.copyFrom(new byte[] {(byte) 0x98, 0x06, 0x07});
        List<SchemaProto.Field> stored = List.of(
                field(4, -1, "struct"),
                field(9, 4, "int32").toBuilder()
                        .mergeFrom(unknownField99)
                        .putMetadata("k", ByteString.copyFrom(new byte[] {-1}))
                        .build(),
                field(5, 4, "string"),
                field(0, -1, "int64"));

        LanceSchema schema = SchemaCodec.decode(stored, Map.of());

        assertThat(schema.fields().get(0).allIds()).containsExactly(4, 9, 5);
        assertThat(schema.fieldById(9).orElseThrow().extra()).isEqualTo(OpaqueBytes.wrap(unknownField99.toByteArray()));
        assertThat(SchemaCodec.encode(schema)).isEqualTo(stored);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7})
    void aFieldThatIsItsOwnParentOrHasNoneIsDamage(int parent) {
        assertThatThrownBy(
                        () -> SchemaCodec.decode(List.of(field(0, -1, "int32"), field(1, parent, "struct")), Map.of()))
                .isInstanceOf(CorruptDataException.class)
                .hasMessageContaining("[" + parent + "]");
    }

    @Test
    void nestingIsLimited() {
        assertThat(SchemaCodec.decode(chain(Limits.MAX_NESTING), Map.of()).maxFieldId())
                .isEqualTo(Limits.MAX_NESTING - 1);
        assertThatThrownBy(() -> SchemaCodec.decode(chain(100_000), Map.of()))
                .hasMessageContaining("over " + Limits.MAX_NESTING);
    }

    private static List<SchemaProto.Field> chain(int depth) {
        return IntStream.range(0, depth)
                .mapToObj(id -> field(id, id - 1, "struct"))
                .toList();
    }

    private static SchemaProto.Field field(int id, int parent, String type) {
        return SchemaProto.Field.newBuilder()
                .setId(id)
                .setParentId(parent)
                .setName("f" + id)
                .setLogicalType(type)
                .build();
    }
}
