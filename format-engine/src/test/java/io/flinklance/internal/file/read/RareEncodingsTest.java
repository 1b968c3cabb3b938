package io.flinklance.internal.file.read;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import com.google.protobuf.ByteString;
import com.google.protobuf.TextFormat;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.file.FileFormat;
import io.flinklance.internal.proto.ArrayProto;
import io.flinklance.internal.proto.ArrayProto.ArrayEncoding;
import io.flinklance.internal.proto.FileProto;
import io.flinklance.internal.proto.SchemaProto;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.schema.SchemaCodec;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.testing.ArrowAssert;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.lance.file.LanceFileReader;

/** Encodings that version 2.0 defines but today's writers do not choose. The files are put together here; Lance is the judge. */
class RareEncodingsTest {
    private static final int ROWS = 2500;
    private static final String KEY = "file.lance";

    private final Random random = new Random(1);

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({
        "uint8, 8, 3, false",
        "int16, 16, 11, true",
        "int32, 32, 13, true",
        "uint32, 32, 31, false",
        "int64, 64, 61, true"
    })
    void bitStream(String type, int bits, int packed, boolean signed) throws Exception {
        String encoding =
                "bitpacked { packed_bits: %d unpacked_bits: %d signed: %b buffer {} }".formatted(packed, bits, signed);
        assertReadsAsInLance(type, encoding, randomBytes((ROWS * packed + 7) / 8));
    }

    @ParameterizedTest
    @CsvSource({"uint8, 8, 5", "uint16, 16, 9", "uint32, 32, 1", "uint32, 32, 32", "uint64, 64, 37", "uint64, 64, 63"})
    void lanePacked(String type, int bits, int packed) throws Exception {
        String encoding = "lane_packed { packed_bits: %d unpacked_bits: %d buffer {} }".formatted(packed, bits);
        assertReadsAsInLance(type, encoding, randomBytes(3 * 128 * packed));
    }

    @Test
    void binariesOfOneLength() throws Exception {
        assertReadsAsInLance(
                "binary", "fixed_size_binary { width: 5 bytes { flat { bits: 8 buffer {} } } }", randomBytes(ROWS * 5));
    }

    @Test
    void zstdWithoutALengthBeforeIt() throws Exception {
        assertReadsAsInLance(
                "int32",
                "flat { bits: 32 buffer {} compression { scheme: 'zstd' } }",
                Zstd.compress(randomBytes(ROWS * 4)));
    }

    @Test
    void fsst() throws Exception {
        byte[] symbolTable = new byte[8 + 256 * 9];
        ByteBuffer table = littleEndian(symbolTable).putLong(0x46535354_01000002L);
        table.put("lance\0\0\0flink 17".getBytes(StandardCharsets.US_ASCII))
                .put((byte) 5)
                .put((byte) 8);
        ByteArrayOutputStream codes = new ByteArrayOutputStream();
        byte[] storedEnds = new byte[ROWS * 8];
        ByteBuffer ends = littleEndian(storedEnds);
        int nullShift = 1 << 20;
        for (int row = 0; row < ROWS; row++) {
            int symbols = random.nextInt(6);
            for (int i = 0; i < symbols; i++) {
                codes.writeBytes(
                        random.nextInt(4) == 0
                                ? new byte[] {-1, (byte) random.nextInt(-2, 2)}
                                : new byte[] {(byte) random.nextInt(2)});
            }
            ends.putLong(codes.size() + (symbols == 0 && random.nextBoolean() ? nullShift : 0));
        }
        String encoding =
                "fsst { symbol_table: '%s' binary { binary { null_shift: %d ends { flat { bits: 64 buffer {} } } bytes { flat { bits: 8 buffer { index: 1 } } } } } }"
                        .formatted(TextFormat.escapeBytes(symbolTable), nullShift);
        assertReadsAsInLance("binary", encoding, storedEnds, codes.toByteArray());
    }

    private void assertReadsAsInLance(String type, String encoding, byte[]... buffers) throws Exception {
        LanceField field = LanceField.of(0, "c", type, true);
        Files.write(directory.resolve(KEY), file(field, TextFormat.parse(encoding, ArrayEncoding.class), buffers));
        try (BufferAllocator allocator = Allocators.create();
                LanceFileReader lance =
                        LanceFileReader.open(directory.resolve(KEY).toString(), allocator);
                ArrowReader lanceRows = lance.readAll(null, null, ROWS);
                DataFileReader file = DataFileReader.open(
                        ObjectStores.open(directory.toString(), Map.of()), KEY, 0, new BatchMemory(allocator));
                ColumnReader column = file.column(field, id -> 0)) {
            List<Object> expected =
                    ArrowAssert.rows(lanceRows).stream().map(row -> row.get(0)).toList();
            assertThat(expected).hasSize(ROWS);
            for (int first : new int[] {0, 1, 1023, 1501}) {
                try (FieldVector actual = column.read(first, ROWS - first)) {
                    assertThat(ArrowAssert.values(actual)).isEqualTo(expected.subList(first, ROWS));
                }
            }
        }
    }

    private static byte[] file(LanceField field, ArrayEncoding encoding, byte[]... buffers) {
        byte[] file = new byte[1 << 20];
        ByteBuffer out = littleEndian(file);
        FileProto.Page.Builder page = FileProto.Page.newBuilder()
                .setRowCount(ROWS)
                .setEncoding(inline(FileFormat.ARRAY_ENCODING_URL, encoding.toByteString()));
        for (byte[] buffer : buffers) {
            page.addBufferPositions(out.position()).addBufferSizes(buffer.length);
            out.put(buffer).position((out.position() + 63) & ~63);
        }
        int descriptor = out.position();
        out.put(FileProto.FileDescriptor.newBuilder()
                .setSchema(SchemaProto.Schema.newBuilder()
                        .addAllFields(SchemaCodec.encode(new LanceSchema(List.of(field)))))
                .setRowCount(ROWS)
                .build()
                .toByteArray());
        int column = out.position();
        ByteString plainValues = ArrayProto.ColumnEncoding.newBuilder()
                .setValues(ArrayProto.Nothing.getDefaultInstance())
                .build()
                .toByteString();
        out.put(FileProto.ColumnMetadata.newBuilder()
                .setEncoding(inline(FileFormat.COLUMN_ENCODING_URL, plainValues))
                .addPages(page)
                .build()
                .toByteArray());
        int tables = out.position();
        out.putLong(column).putLong(tables - column).putLong(descriptor).putLong(column - descriptor);
        out.putLong(column).putLong(tables).putLong(tables + 16).putInt(1).putInt(1);
        out.putShort((short) 0).putShort((short) 3).putInt(FileFormat.MAGIC);
        return Arrays.copyOf(file, out.position());
    }

    private static FileProto.EncodingSource.Builder inline(String typeUrl, ByteString value) {
        FileProto.EncodingSource.Builder source = FileProto.EncodingSource.newBuilder();
        source.getInlineBuilder().getMessageBuilder().setTypeUrl(typeUrl).setValue(value);
        return source;
    }

    private static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private byte[] randomBytes(int size) {
        byte[] bytes = new byte[size];
        random.nextBytes(bytes);
        return bytes;
    }
}
