package io.flinklance.internal.arrow;

import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.CorruptDataException;
import io.flinklance.StorageException;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.ArrowFiles;
import io.flinklance.testing.RandomData;
import io.flinklance.testing.Schemas;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import net.jpountz.lz4.LZ4FrameOutputStream;
import net.jpountz.lz4.LZ4FrameOutputStream.BLOCKSIZE;
import net.jpountz.lz4.LZ4FrameOutputStream.FLG;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ViewVarCharVector;
import org.apache.arrow.vector.compression.CompressionUtil.CodecType;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArrowInputTest {
    private static final DictionaryEncoding ENCODING = new DictionaryEncoding(7, false, new ArrowType.Int(8, true));
    private static final List<String> WORDS = List.of("short", "long".repeat(1 << 18));

    private final BufferAllocator allocator = Allocators.create();

    @TempDir
    Path directory;

    @AfterEach
    void everyBufferIsFreed() {
        allocator.close();
    }

    /** A stream whose one column is a list of indices into the dictionary (a, b). */
    private Path stream(List<List<Object>> rows) throws IOException {
        Field item = new Field("item", new FieldType(true, ENCODING.getIndexType(), ENCODING), null);
        Schema schema =
                new Schema(List.of(new Field("tags", FieldType.nullable(ArrowType.List.INSTANCE), List.of(item))));
        Path file = directory.resolve("rows.arrows");
        try (VectorSchemaRoot words =
                        ArrowAssert.batch(allocator, Schemas.parse("w string"), List.of(row("a"), row("b")));
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema, rows);
                ArrowStreamWriter writer = new ArrowStreamWriter(
                        batch,
                        new DictionaryProvider.MapDictionaryProvider(new Dictionary(words.getVector(0), ENCODING)),
                        Files.newOutputStream(file))) {
            writer.writeBatch();
            writer.writeBatch();
        }
        return file;
    }

    @Test
    void decodesNestedDictionariesInEveryBatch() throws IOException {
        try (ArrowInput input = ArrowInput.open(stream(List.of(row(row(1, null, 0)))), allocator)) {
            assertThat(LanceSchema.fromArrow(input.schema(), 0)).hasToString("(tags: list<dict:string:int8:false>)");
            for (int batch = 0; batch < 2; batch++) {
                assertThat(input.next()).isTrue();
                assertThat(ArrowAssert.rows(input.batch())).containsExactly(row(row("b", null, "a")));
            }
            assertThat(input.next()).isFalse();
        }
    }

    /** One batch, in which most rows of the column c hold a value of 1 MiB that the file has once. */
    @ParameterizedTest
    @ValueSource(strings = {"top", "list", "large_list", "fixed_size_list", "struct"})
    void repeatedLargeValuesAreDecodedAFewRowsAtATime(String nesting) throws IOException {
        Field index = new Field("c", new FieldType(true, ENCODING.getIndexType(), ENCODING), null);
        Field column = switch (nesting) {
            case "list" -> new Field("c", FieldType.nullable(ArrowType.List.INSTANCE), List.of(index));
            case "large_list" -> new Field("c", FieldType.nullable(ArrowType.LargeList.INSTANCE), List.of(index));
            case "fixed_size_list" ->
                new Field("c", FieldType.nullable(new ArrowType.FixedSizeList(1)), List.of(index));
            case "struct" -> new Field("c", FieldType.nullable(ArrowType.Struct.INSTANCE), List.of(index));
            default -> index;
        };
        UnaryOperator<Object> nest =
                value -> nesting.equals("top") ? value : nesting.equals("struct") ? Map.of("c", value) : row(value);
        List<List<Object>> indices = new ArrayList<>();
        List<List<Object>> expected = new ArrayList<>();
        for (int i = 0; i < 50; i++) {
            int word = i % 7 == 0 ? 0 : 1;
            indices.add(row(i % 11 == 0 ? null : nest.apply(word)));
            expected.add(row(i % 11 == 0 ? null : nest.apply(WORDS.get(word))));
        }

        assertReadInParts(file(new Schema(List.of(column)), indices), expected);
    }

    @Test
    void everyOtherColumnIsCutAtTheSameRows() throws IOException {
        for (long seed = 0; seed < 15; seed++) {
            RandomData data = new RandomData(seed, FileVersion.V2_2);
            LanceSchema others = data.schema(6, 3);
            List<Field> fields = new ArrayList<>();
            others.fields().forEach(field -> fields.add(field.toPlainArrow()));
            fields.add(new Field("word", new FieldType(true, ENCODING.getIndexType(), ENCODING), null));
            List<List<Object>> indices = new ArrayList<>();
            List<List<Object>> expected = new ArrayList<>();
            List<List<Object>> drawn = data.rows(others, 40);
            try (VectorSchemaRoot whole = ArrowAssert.batch(allocator, others, drawn)) {
                for (List<Object> values : ArrowAssert.rows(whole)) {
                    int word = indices.size() % 4 == seed % 4 ? 1 : 0;
                    indices.add(with(drawn.get(indices.size()), word));
                    expected.add(with(values, WORDS.get(word)));
                }
            }

            assertReadInParts(file(new Schema(fields), indices), expected);
        }
    }

    @Test
    void soIsAListOfLargeListsThatHasNone() throws IOException {
        Field lists = Schemas.field("lists list<large_list<int32>>").toPlainArrow();
        Field word = new Field("word", new FieldType(true, ENCODING.getIndexType(), ENCODING), null);

        assertReadInParts(
                file(new Schema(List.of(lists, word)), Collections.nCopies(9, row(row(), 1))),
                Collections.nCopies(9, row(row(), WORDS.get(1))));
    }

    @Test
    void viewsAreDecodedAFewRowsAtATime() throws IOException {
        Path file = directory.resolve("views.arrow");
        List<List<Object>> expected = new ArrayList<>();
        try (ViewVarCharVector views = new ViewVarCharVector("c", allocator)) {
            for (int i = 0; i < 30; i++) {
                String value = i % 5 == 0 ? null : i + WORDS.get(i % 2);
                expected.add(row(value));
                if (value != null) {
                    views.setSafe(i, value.getBytes(StandardCharsets.UTF_8));
                }
            }
            views.setValueCount(30);
            ArrowFiles.write(file, VectorSchemaRoot.of(views), null);
        }

        assertReadInParts(file, expected);
    }

    private static List<Object> with(List<Object> row, Object last) {
        List<Object> longer = new ArrayList<>(row);
        longer.add(last);
        return longer;
    }

    private Path file(Schema schema, List<List<Object>> rows) throws IOException {
        Path file = directory.resolve("rows.arrow");
        List<List<Object>> entries = WORDS.stream().map(ArrowAssert::row).toList();
        try (VectorSchemaRoot words = ArrowAssert.batch(allocator, Schemas.parse("w string"), entries);
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema, rows)) {
            ArrowFiles.write(
                    file,
                    batch,
                    new DictionaryProvider.MapDictionaryProvider(new Dictionary(words.getVector(0), ENCODING)));
        }
        return file;
    }

    private void assertReadInParts(Path file, List<List<Object>> expected) {
        int rows = 0;
        try (ArrowInput input = ArrowInput.open(file, allocator)) {
            while (input.next()) {
                VectorSchemaRoot part = input.batch();
                assertThat(part.getVector(part.getFieldVectors().size() - 1).getBufferSize())
                        .isLessThan(5 << 20);
                ArrowAssert.assertSameRows(expected.subList(rows, rows + part.getRowCount()), part);
                rows += part.getRowCount();
            }
        }
        assertThat(rows).isEqualTo(expected.size());
    }

    /**
     * pyarrow wrote the file with LZ4 and dictionary deltas, in two batches. The long value spans several linked blocks.
     * The last two columns are a null struct around an empty dictionary, and a dictionary of the null type.
     */
    @Test
    void readsLinkedLz4BlocksViewsAndDictionaryDeltas() throws Exception {
        Path file = Path.of(ArrowInputTest.class.getResource("/pyarrow.arrow").toURI());
        try (ArrowInput input = ArrowInput.open(file, allocator)) {
            assertThat(LanceSchema.fromArrow(input.schema(), 0))
                    .hasToString("(text: string, views: list<string>, kind: dict:string:int8:false,"
                            + " absent: struct<kind: dict:string:int8:false>, nothing: null)");
            assertThat(input.next()).isTrue();
            assertThat(ArrowAssert.rows(input.batch()))
                    .containsExactly(
                            row("0123456".repeat(40_000), row("short", null, "longer than a view"), "a", null, null));
            assertThat(input.next()).isTrue();
            assertThat(ArrowAssert.rows(input.batch())).containsExactly(row(null, null, "b", null, null));
            assertThat(input.next()).isFalse();
        }
    }

    @Test
    void lz4ChecksumsAreVerified() throws IOException {
        byte[] plain = new byte[200_000];
        new Random(1).nextBytes(plain);
        Arrays.fill(plain, 70_000, 150_000, (byte) 7);
        for (FLG.Bits checksum : List.of(FLG.Bits.BLOCK_CHECKSUM, FLG.Bits.CONTENT_CHECKSUM)) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (OutputStream out = new LZ4FrameOutputStream(
                    bytes,
                    BLOCKSIZE.SIZE_64KB,
                    plain.length,
                    FLG.Bits.BLOCK_INDEPENDENCE,
                    FLG.Bits.CONTENT_SIZE,
                    checksum)) {
                out.write(plain);
            }
            byte[] frame = bytes.toByteArray();
            assertThat(decompressed(frame, plain.length)).isEqualTo(plain);

            frame[1000]++;
            assertThatThrownBy(() -> decompressed(frame, plain.length)).hasMessageContaining("checksum");
        }
    }

    private byte[] decompressed(byte[] frame, int length) {
        ArrowBuf compressed = allocator.buffer(Long.BYTES + frame.length);
        compressed.writeLong(length);
        compressed.writeBytes(frame);
        try (ArrowBuf plain =
                IpcCodecs.INSTANCE.createCodec(CodecType.LZ4_FRAME).decompress(allocator, compressed)) {
            byte[] bytes = new byte[length];
            plain.getBytes(0, bytes);
            return bytes;
        } catch (CorruptDataException e) {
            compressed.close();
            throw e;
        }
    }

    @Test
    void anIndexPastTheDictionaryNamesTheFile() throws IOException {
        try (ArrowInput input = ArrowInput.open(stream(List.of(row(row(2)))), allocator)) {
            assertThatThrownBy(input::next)
                    .isInstanceOf(CorruptDataException.class)
                    .hasMessageContaining("rows.arrows");
        }
    }

    @Test
    void aMissingFileIsNamed() {
        assertThatThrownBy(() -> ArrowInput.open(directory.resolve("absent.arrow"), allocator))
                .isInstanceOf(StorageException.class)
                .hasMessageContainingAll("There is no file", "absent.arrow");
    }
}
