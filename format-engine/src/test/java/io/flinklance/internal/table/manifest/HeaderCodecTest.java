package io.flinklance.internal.table.manifest;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import io.flinklance.internal.proto.GroupProto;
import io.flinklance.internal.proto.TableProto;
import io.flinklance.internal.proto.TransactionProto;
import io.flinklance.internal.schema.OpaqueBytes;
import java.io.IOException;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class HeaderCodecTest {
    private static final TableProto.Index INDEX = TableProto.Index.newBuilder()
            .setId(TableProto.IndexId.newBuilder().setUuid(ByteString.fromHex("000102030405060708090a0b0c0d0e0f")))
            .setName("by_id")
            .addFieldIds(3)
            .setVersion(0)
            .setFragmentBitmap(ByteString.fromHex("01"))
            .setDetails(Any.newBuilder()
                    .setTypeUrl("/lance.table.BTreeIndexDetails")
                    .build()
                    .toByteString())
            .setUnknownFields(UnknownFieldSet.newBuilder()
                    .addField(
                            99, UnknownFieldSet.Field.newBuilder().addVarint(7).build())
                    .build())
            .build();

    @Test
    void anIndexEntryKeepsWhatIsNotUnderstood() throws IOException {
        IndexEntry entry = HeaderCodec.decode(INDEX);

        assertThat(entry.directory()).isEqualTo("_indices/00010203-0405-0607-0809-0a0b0c0d0e0f");
        assertThat(entry.typeUrl()).isEqualTo("/lance.table.BTreeIndexDetails");
        assertThat(HeaderCodec.encode(entry).toByteArray()).isEqualTo(INDEX.toByteArray());
        assertThat(HeaderCodec.encode(entry.with(OpaqueBytes.utf8("new"), 0)).toByteArray())
                .isEqualTo(INDEX.toBuilder()
                        .setFragmentBitmap(ByteString.copyFromUtf8("new"))
                        .setBaseId(0)
                        .build()
                        .toByteArray());
    }

    @Test
    void anIndexEntryWithDamagedDetailsIsStillCarriedForward() throws IOException {
        TableProto.Index damaged =
                INDEX.toBuilder().setDetails(ByteString.fromHex("ff")).build();

        assertThat(HeaderCodec.decode(damaged).typeUrl()).isNull();
        assertThat(HeaderCodec.encode(HeaderCodec.decode(damaged))).isEqualTo(damaged);
    }

    @Test
    void aHeaderIsWrittenAsItWasRead() throws IOException {
        TableProto.Header.Builder header = TableProto.Header.newBuilder()
                .setVersion(7)
                .setReaderFlags(2)
                .setWriterFlags(10)
                .setMaxFragmentId(-1)
                .setTransactionFile("6-a.txn")
                .setNextRowId(40)
                .putConfig("z", "1")
                .putConfig("a", "2")
                .putTableMetadata("k", "v")
                .setBranch("trial");
        header.getTimeBuilder().setSeconds(5).setNanos(6);
        header.getWriterBuilder().setName("lance").setVersion("12.0.0");
        header.getDataFormatBuilder().setName("lance").setVersion("2.1");
        header.addBasePathsBuilder().setUri("/plain");
        header.addBasePathsBuilder().setId(1).setName("").setTableRoot(true).setUri("/table");

        assertThat(HeaderCodec.encode(HeaderCodec.decode(header.build()))
                        .build()
                        .toByteArray())
                .isEqualTo(header.build().toByteArray());
    }

    @Test
    void everyStoredOperationAndGroupKindHasAValue() {
        assertThat(Arrays.stream(TransactionKind.values()).map(Enum::name))
                .containsAll(Arrays.stream(TransactionProto.Record.OperationCase.values())
                        .filter(kind -> kind.getNumber() > 0)
                        .map(Enum::name)
                        .toList());
        assertThat(Arrays.stream(GroupKind.values()).map(Enum::name))
                .containsExactlyElementsOf(GroupProto.GroupKind.getDescriptor().getValues().stream()
                        .map(kind -> kind.getName())
                        .toList());
    }
}
