package io.flinklance.internal.file.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.CorruptDataException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.connector.model.Compression.Scheme;
import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.Decompressor;
import io.flinklance.internal.file.read.io.ReadSizes;
import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.proto.FileProto;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.Limits;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Corpus;
import io.flinklance.testing.SubstitutingStore;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a user sees when a data file is damaged or of the wrong version. */
class DamagedFileTest {
    private final BufferAllocator allocator = Allocators.create();

    @AfterEach
    void nothingLeaks() {
        allocator.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.0", "2.1", "2.2"})
    void everyTruncationIsRefusedByName(String version) {
        CorpusFile source = CorpusFile.of(Corpus.get("types-basic-" + version));
        byte[] bytes = bytes(source);
        for (int length = 0; length < bytes.length; length += 7) {
            ObjectStore store = substitute(source, Arrays.copyOf(bytes, length));
            for (long knownSize : new long[] {0, bytes.length}) {
                assertThatThrownBy(() ->
                                DataFileReader.open(store, source.entry().key(), knownSize, new BatchMemory(allocator)))
                        .isInstanceOf(CorruptDataException.class)
                        .hasMessageContaining(source.entry().key());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.0", "2.1", "2.2"})
    void aDamagedColumnIsNamedAndLeavesTheOthersReadable(String version) {
        CorpusFile source = CorpusFile.of(Corpus.get("types-basic-" + version));
        LanceField name = source.schema().requireField("name");
        byte[] bytes = bytes(source);
        int firstBuffer = (int)
                firstPage(bytes, source.entry().layout().columnOf(name.id())).getBufferPositions(0);
        Arrays.fill(bytes, firstBuffer, firstBuffer + 16, (byte) 0xEE);

        try (DataFileReader file = DataFileReader.open(
                        substitute(source, bytes), source.entry().key(), 0, new BatchMemory(allocator));
                ColumnReader damaged = source.column(file, name);
                ColumnReader sound = source.column(file, source.schema().requireField("id"))) {
            for (int attempt = 0; attempt < 2; attempt++) {
                assertThatThrownBy(() -> damaged.read(0, 7))
                        .isInstanceOf(CorruptDataException.class)
                        .hasMessageContainingAll("column 'name'", source.entry().key(), "Restore the file");
            }
            try (FieldVector ids = sound.read(0, 7)) {
                assertThat(ArrowAssert.values(ids)).containsExactly(0, 1, 2, 3, 4, 5, 6);
            }
        }
    }

    @Test
    void aColumnOfAnotherTypeIsNeverReinterpreted() {
        CorpusFile source = CorpusFile.of(Corpus.get("types-basic-2.2"));
        int id = source.schema().requireField("id").id();
        try (DataFileReader file = source.open(ReadSizes.LOCAL, allocator)) {
            for (String type : List.of("int64", "string", "bool", "fixed_size_list:int8:4")) {
                try (ColumnReader column = source.column(file, LanceField.of(id, "id", type, true))) {
                    assertThatThrownBy(() -> column.read(0, 7))
                            .isInstanceOf(CorruptDataException.class)
                            .hasMessageContaining("column 'id'");
                }
            }
        }
    }

    @Test
    void tooManyColumnsAreRefusedFromTheFooter() {
        CorpusFile source = CorpusFile.of(Corpus.get("types-basic-2.2"));
        byte[] bytes = bytes(source);
        LittleEndian.setInt(bytes, bytes.length - 12, Limits.MAX_FIELDS + 1);
        assertThatThrownBy(() -> DataFileReader.open(
                        substitute(source, bytes), source.entry().key(), 0, new BatchMemory(allocator)))
                .isInstanceOf(CorruptDataException.class)
                .hasMessageContaining("over the limit of " + Limits.MAX_FIELDS);
    }

    @ParameterizedTest
    @CsvSource({"refuse-legacy-0.1, version 0.1", "refuse-unstable-2.3, version 2.3"})
    void aFileOfARefusedVersionSaysHowToConvertIt(String name, String version) {
        ObjectStore store = ObjectStores.open(Corpus.get(name).table().toString(), Map.of());
        String key = store.list("data").get(0).key();
        assertThatThrownBy(() -> {
                    try (DataFileReader file = DataFileReader.open(store, key, 0, new BatchMemory(allocator));
                            ColumnReader column = file.column(LanceField.of(1, "name", "string", true), id -> id)) {
                        column.read(0, 3).close();
                    }
                })
                .isInstanceOf(UnsupportedFeatureException.class)
                .hasMessageContainingAll(key, version, "lance.write_dataset");
    }

    @Test
    void compressedDataThatClaimsAHugeSizeAllocatesNothing() {
        byte[] frame = com.github.luben.zstd.Zstd.compress(new byte[100]);
        Slice claim = Slice.of(ByteBuffer.allocate(8 + frame.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(2_000_000_000)
                .put(frame)
                .array());
        Scratch scratch = new Scratch();
        try (Decompressor decompressor = new Decompressor()) {
            for (Scheme scheme : Scheme.values()) {
                assertThatThrownBy(() -> decompressor.decompress(scheme, claim, scratch))
                        .isInstanceOf(CorruptDataException.class);
            }
        }
        assertThat(scratch.bytes(0)).isEmpty();
    }

    private static byte[] bytes(CorpusFile source) {
        return source.store().get(source.entry().key());
    }

    private static ObjectStore substitute(CorpusFile source, byte[] bytes) {
        return new SubstitutingStore(source.store(), source.entry().key(), bytes);
    }

    private static FileProto.Page firstPage(byte[] bytes, int column) {
        Slice file = Slice.of(bytes);
        Slice entry = file.from(file.number(bytes.length - 32, 8) + 16L * column);
        return Damage.parse(FileProto.ColumnMetadata.parser(), file.slice(entry.number(0, 8), entry.number(8, 8)))
                .getPages(0);
    }
}
