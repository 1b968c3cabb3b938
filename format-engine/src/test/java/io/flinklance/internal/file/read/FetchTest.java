package io.flinklance.internal.file.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.flinklance.StorageException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.file.read.io.ReadSizes;
import io.flinklance.internal.file.write.DataFileWriter;
import io.flinklance.internal.file.write.WrittenFile;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.CountingStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.Request;
import io.flinklance.testing.FailingStore;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts the requests and bytes that reads cost. */
class FetchTest {
    private static final String KEY = "file.lance";

    private final BufferAllocator allocator = Allocators.create();
    private CountingStore store;
    private LanceSchema schema;
    private WrittenFile written;

    @BeforeEach
    void openStore(@TempDir Path directory) {
        store = CountingStore.remote(ObjectStores.open(directory.toString(), Map.of("fsync", "false")));
    }

    @AfterEach
    void nothingLeaks() {
        store.close();
        allocator.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.0", "2.2"})
    void aTinyFileCostsOneRequest(String version) {
        write(version, 10, "int64", "string", "fixed_size_list:float:8");
        read(ReadSizes.LOCAL, schema.fields(), 0, 10, 10);
        assertThat(reads()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({
        "2.0, int64",
        "2.0, string",
        "2.0, fixed_size_list:float:128",
        "2.2, int64",
        "2.2, string",
        "2.2, fixed_size_list:float:128"
    })
    void aRowRangeFetchesLittleMoreThanItsRows(String version, String type) {
        int rows = type.startsWith("fixed") ? 10_000 : 300_000;
        write(version, rows, type, type);
        read(ReadSizes.LOCAL, schema.fields().subList(1, 2), rows / 2, rows / 100, 50);
        long share = written.sizeBytes() / 2 / 100;
        assertThat(store.bytesRead("")).isBetween(share * 9 / 10, share + 32_768);
        assertThat(reads()).isLessThanOrEqualTo(6);
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.0", "2.2"})
    void aScanFetchesEachByteOnceInFewRequests(String version) {
        write(version, 200_000, "int64", "string", "fixed_size_list:float:8");
        read(ReadSizes.REMOTE, schema.fields(), 0, 200_000, 1000);
        assertThat(store.bytesRead("")).isLessThanOrEqualTo(written.sizeBytes() + ReadSizes.REMOTE.tail());
        assertThat(reads()).isLessThanOrEqualTo(8);
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.0", "2.2"})
    void readingAheadOfLargePagesFetchesNothingTwice(String version) {
        write(version, 100_000, "int64", "string", "fixed_size_list:float:64");
        ReadSizes smallRequests = new ReadSizes(4096, 0, 1024, 100_000, true);
        for (int batchRows : new int[] {100, 3000}) {
            read(smallRequests, schema.fields(), 0, 100_000, batchRows);
            assertThat(store.bytesRead("")).isLessThanOrEqualTo(written.sizeBytes() + smallRequests.tail());
            assertThat(reads()).isLessThan(written.sizeBytes() / 80_000);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.0", "2.2"})
    void largePagesOfAllColumnsAreFetchedAheadOfTheDecoder(String version) {
        write(version, 100_000, "int64", "string", "fixed_size_list:float:64");
        ReadSizes smallRequests = new ReadSizes(4096, 0, 64 << 10, 256 << 10, true);
        read(smallRequests, schema.fields(), 0, 100_000, 3000);
        assertThat(reads()).isGreaterThan(100);
        assertThat(store.roundTrips()).as("the end, the metadata and the pages").isLessThanOrEqualTo(3);

        read(smallRequests, schema.fields(), 30_000, 40_000, 3000);
        assertThat(store.bytesRead("")).isLessThan(written.sizeBytes() * 45 / 100);
        assertThat(store.roundTrips()).isLessThanOrEqualTo(3);
    }

    @Test
    void noMoreIsFetchedEarlyThanTheLimitAllows() {
        write("2.2", 50_000, "fixed_size_list:float:64");
        store.reset();
        ReadSizes smallRequests = new ReadSizes(4096, 0, 1024, 100_000, true);
        try (DataFileReader file = DataFileReader.open(
                        store, KEY, written.sizeBytes(), smallRequests, new BatchMemory(allocator));
                ColumnReader column = file.column(schema.fields().get(0), id -> 0)) {
            column.expect(0, 50_000);
            file.prefetch(1_000_000);
        }
        assertThat(store.bytesRead("")).isLessThanOrEqualTo(1_000_000 + 4096);
    }

    @Test
    void aRequestThatFailsInTheBackgroundFailsTheReadThatNeedsIt() {
        write("2.2", 100_000, "int64");
        FailingStore failing = FailingStore.over(store);
        store = failing;
        failing.failCall(2, FailingStore.When.BEFORE);
        assertThatThrownBy(() -> read(new ReadSizes(4096, 0, 0, 1 << 20, true), schema.fields(), 0, 100_000, 1000))
                .isInstanceOf(StorageException.class);
        assertThat(failing.faults()).isEqualTo(1);
    }

    @Test
    void aLargePageIsReadInBoundedMemory() {
        write("2.2", 400_000, "string");
        read(ReadSizes.LOCAL, schema.fields(), 0, 1000, 1000);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        long peak = read(ReadSizes.LOCAL, schema.fields(), 0, 400_000, 4096);
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(written.sizeBytes() / 4);
        assertThat(peak).isLessThan(1 << 20);
    }

    @Test
    void aProjectionOfAVeryWideFileFetchesOnlyItsOwnMetadata() {
        write("2.2", 4, Collections.nCopies(20_000, "int64").toArray(String[]::new));
        List<LanceField> ten = IntStream.range(0, 10)
                .mapToObj(i -> schema.fields().get(i * 1999))
                .toList();
        read(ReadSizes.LOCAL, ten, 0, 4, 4);
        assertThat(written.sizeBytes()).isGreaterThan(3_000_000);
        assertThat(store.bytesRead("")).isLessThan(16_384);

        read(ReadSizes.REMOTE, schema.fields().subList(5000, 6000), 0, 4, 4);
        assertThat(reads())
                .as("the end, the column table, the metadata and the pages")
                .isLessThanOrEqualTo(4);
    }

    private long reads() {
        return store.requests(Request.Kind.GET);
    }

    /** Returns the most Arrow memory that a batch took. */
    private long read(ReadSizes sizes, List<LanceField> fields, int first, int count, int batchRows) {
        store.reset();
        Map<Integer, Integer> columns = new HashMap<>();
        for (int i = 0; i < written.fieldIds().length; i++) {
            columns.put(written.fieldIds()[i], written.columnIndices()[i]);
        }
        try (BufferAllocator own = Allocators.create();
                DataFileReader file =
                        DataFileReader.open(store, KEY, written.sizeBytes(), sizes, new BatchMemory(own))) {
            List<ColumnReader> readers = fields.stream()
                    .map(field -> file.column(field, columns::get))
                    .toList();
            readers.forEach(reader -> reader.expect(first, count));
            for (int row = first; row < first + count; row += batchRows) {
                for (ColumnReader reader : readers) {
                    try (FieldVector vector = reader.read(row, Math.min(batchRows, first + count - row))) {
                        assertThat(vector.isNull(0)).isFalse();
                    }
                }
            }
            readers.forEach(ColumnReader::close);
            return own.getPeakMemoryAllocation();
        }
    }

    /** Random values, which no encoding shrinks much. */
    private void write(String version, int rows, String... types) {
        schema = new LanceSchema(
                IntStream.range(0, types.length)
                        .mapToObj(i -> LanceField.of(i, "c" + i, types[i], true))
                        .toList(),
                Map.of());
        Random random = new Random(1);
        try (VectorSchemaRoot batch = VectorSchemaRoot.create(schema.toWritableArrow(), allocator);
                DataFileWriter writer = DataFileWriter.create(
                        store, KEY, schema, FileWriteOptions.defaults(FileVersion.parse(version)), allocator)) {
            for (FieldVector vector : batch.getFieldVectors()) {
                vector.setInitialCapacity(rows);
                vector.allocateNew();
                for (int row = 0; row < rows; row++) {
                    setRandom(vector, row, random);
                }
            }
            batch.setRowCount(rows);
            writer.write(batch);
            written = writer.finish();
        }
    }

    private static void setRandom(FieldVector vector, int row, Random random) {
        if (vector instanceof BigIntVector numbers) {
            numbers.set(row, random.nextLong());
        } else if (vector instanceof VarCharVector strings) {
            strings.setSafe(
                    row,
                    (Long.toString(random.nextLong(), 36) + Long.toString(random.nextLong(), 36))
                            .getBytes(StandardCharsets.UTF_8));
        } else {
            FixedSizeListVector lists = (FixedSizeListVector) vector;
            int start = lists.startNewValue(row);
            for (int i = 0; i < lists.getListSize(); i++) {
                ((Float4Vector) lists.getDataVector()).setSafe(start + i, random.nextFloat());
            }
        }
    }
}
