package io.flinklance.benchmarks.encoders;

import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.ListVector;

/** A column whose values make the writer choose one encoder. */
public enum EncoderCase {
    FLAT("double", "none", (vector, row, random) -> ((Float8Vector) vector).setSafe(row, random.nextDouble())),
    BIT_PACKED(
            "int64", "none", (vector, row, random) -> ((BigIntVector) vector).setSafe(row, random.nextInt(1_000_000))),
    RUN_LENGTH("int64", "none", (vector, row, random) -> ((BigIntVector) vector).setSafe(row, -row / 50)),
    CONSTANT("int64", "none", (vector, row, random) -> ((BigIntVector) vector).setSafe(row, 7)),
    NULLABLE("double", "none", (vector, row, random) -> {
        if (random.nextInt(10) > 0) {
            ((Float8Vector) vector).setSafe(row, random.nextDouble());
        }
    }),
    BYTE_STREAM_SPLIT(
            "int64",
            "zstd",
            (vector, row, random) -> ((BigIntVector) vector).setSafe(row, 10L * row + random.nextInt(10))),
    DICTIONARY("string", "none", (vector, row, random) -> setText(vector, row, word(random.nextInt(20)))),
    FSST("string", "none", (vector, row, random) -> setText(vector, row, sentence(random))),
    LZ4("string", "lz4", (vector, row, random) -> setText(vector, row, sentence(random))),
    ZSTD("string", "zstd", (vector, row, random) -> setText(vector, row, sentence(random))),
    LIST("list", "none", (vector, row, random) -> {
        ListVector list = (ListVector) vector;
        int first = list.startNewValue(row);
        int size = random.nextInt(6);
        for (int i = 0; i < size; i++) {
            ((IntVector) list.getDataVector()).setSafe(first + i, random.nextInt(1000));
        }
        list.endValue(row, size);
    }),
    FULL_ZIP("fixed_size_list:float:64", "none", (vector, row, random) -> {
        FixedSizeListVector list = (FixedSizeListVector) vector;
        int first = list.startNewValue(row);
        for (int i = 0; i < list.getListSize(); i++) {
            ((Float4Vector) list.getDataVector()).setSafe(first + i, random.nextFloat());
        }
    });

    private final String type;
    private final String compression;

    @SuppressWarnings("ImmutableEnumChecker") // The lambdas capture nothing.
    private final Filler filler;

    private interface Filler {
        void set(FieldVector vector, int row, SplittableRandom random);
    }

    EncoderCase(String type, String compression, Filler filler) {
        this.type = type;
        this.compression = compression;
        this.filler = filler;
    }

    LanceSchema schema() {
        LanceField field = LanceField.of(0, "c", type, true);
        return new LanceSchema(
                List.of(field.isList() ? field.withChildren(List.of(LanceField.of(1, "item", "int32", true))) : field));
    }

    FileWriteOptions options(FileVersion version) {
        return FileWriteOptions.defaults(version).withCompression(compression, null);
    }

    VectorSchemaRoot batch(int rows, BufferAllocator allocator) {
        VectorSchemaRoot batch = VectorSchemaRoot.create(schema().toWritableArrow(), allocator);
        batch.allocateNew();
        SplittableRandom random = new SplittableRandom(1);
        for (int row = 0; row < rows; row++) {
            filler.set(batch.getVector(0), row, random);
        }
        batch.setRowCount(rows);
        return batch;
    }

    private static void setText(FieldVector vector, int row, String text) {
        ((VarCharVector) vector).setSafe(row, text.getBytes(StandardCharsets.UTF_8));
    }

    /** About 60 characters from a skewed vocabulary of 4,096 words. */
    private static String sentence(SplittableRandom random) {
        StringBuilder text = new StringBuilder();
        while (text.length() < 57) {
            text.append(word((int) (4096 * Math.pow(random.nextDouble(), 3)))).append(' ');
        }
        return text.toString();
    }

    private static String word(int number) {
        SplittableRandom letters = new SplittableRandom(number);
        char[] word = new char[3 + letters.nextInt(7)];
        for (int i = 0; i < word.length; i++) {
            word[i] = (char) ('a' + letters.nextInt(26));
        }
        return new String(word);
    }
}
