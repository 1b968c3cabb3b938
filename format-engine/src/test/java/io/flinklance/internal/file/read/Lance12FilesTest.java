package io.flinklance.internal.file.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.internal.table.scan.ScanTask;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.ArrowFiles;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.LanceDb;
import io.flinklance.testing.RandomData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Combinations of types, sizes and nulls that the corpus lacks, written by Lance 12. */
@FullSuite
class Lance12FilesTest {
    private static final long FIRST_SEED = Long.getLong("seed", 1);
    private static final int CASES = Integer.getInteger("cases", 40);

    @TempDir
    Path directory;

    @ParameterizedTest
    @EnumSource(FileVersion.class)
    void randomTablesReadAsWritten(FileVersion version) throws Exception {
        for (long seed = FIRST_SEED; seed < FIRST_SEED + CASES; seed++) {
            RandomData data = new RandomData(seed, version);
            LanceSchema drawn = data.withEncodingRequests(data.schema(1, 4));
            LanceSchema schema = drawn.withFields(List.of(varied(drawn.fields().get(0), data, version, true)));
            save(
                    "t" + seed,
                    schema.toWritableArrow(),
                    data.rows(schema, data.pick(List.of(1, 2, 9, 130, 1024, 1500, 6000))));
        }
        LanceDb.LANCE12.createTables(directory, version.text());

        int checked = 0;
        List<String> failures = new ArrayList<>();
        for (long seed = FIRST_SEED; seed < FIRST_SEED + CASES; seed++) {
            Path table = directory.resolve("t" + seed + ".lance");
            if (Files.exists(table)) {
                List<List<Object>> written = ArrowFiles.rows(directory.resolve("t" + seed + ".arrow"));
                try {
                    assertReads(table, version, written, new Random(seed));
                    checked++;
                } catch (AssertionError | RuntimeException e) {
                    failures.add("-Dseed=" + seed + " " + ArrowFiles.schema(directory.resolve("t" + seed + ".arrow"))
                            + ": " + e);
                }
            }
        }
        System.out.printf("%s: %d of %d tables from seed %d checked%n", version.text(), checked, CASES, FIRST_SEED);
        assertThat(failures).isEmpty();
        assertThat(checked).isGreaterThan(CASES / 2);
    }

    @Test
    void jsonIsPrintedAsLancePrintsIt() throws Exception {
        List<String> documents = List.of(
                "0",
                "-0.0",
                "1.0",
                "100.50",
                "0.1",
                "1e15",
                "1e16",
                "1.5e21",
                "1e-5",
                "1.25e-6",
                "1e-7",
                "-1e300",
                "2.0e-3",
                "127",
                "-128",
                "255",
                "65536",
                "-2147483649",
                "9223372036854775807",
                "18446744073709551615",
                "18446744073709551616",
                "123456789012345678901234567890.123",
                "0.30000000000000004",
                "\"\\u0000\\u001f\\u007f\\b\\f\\r\\t/é😀\"",
                "{\"b\":{},\"a\":[[],{\"\":null}],\"é\":false}");
        Field json = LanceField.of(0, "doc", "json", true).toWritableArrow();
        save(
                "json",
                new Schema(List.of(json)),
                documents.stream().map(List::<Object>of).toList());
        LanceDb.LANCE12.createTables(directory, "2.2");
        Path table = directory.resolve("json.lance");
        try (LanceTable ours = LanceTable.open(table.toString());
                RowBatches scan = ours.latest().scan()) {
            assertThat(ArrowAssert.rows(scan.next()))
                    .hasSameSizeAs(documents)
                    .isEqualTo(LanceDb.LANCE12.at(table).rows());
        }
    }

    /** Packs some structs, puts some into fixed-size lists, and lets every child of a struct be null, as Lance's writer needs. */
    private static LanceField varied(LanceField field, RandomData data, FileVersion version, boolean top) {
        boolean loosen = field.isStruct() && field.nullable();
        LanceField own = field.withChildren(field.children().stream()
                .map(child -> varied(loosen ? child.withNullable(true) : child, data, version, false))
                .toList());
        // Lance stores no bytes for a boolean in a packed struct, and panics when it reads the file.
        boolean packable = own.isStruct()
                && own.children().stream()
                        .noneMatch(child -> child.logicalType().equals("bool"))
                && !own.name().equals("entries")
                && own.children().stream().allMatch(child -> child.children().isEmpty());
        if (packable && data.random().nextInt(3) == 0) {
            return own.withChildren(own.children().stream()
                            .map(child -> child.withNullable(false))
                            .toList())
                    .withMetadata("packed", "true");
        }
        if (top
                && own.isStruct()
                && version == FileVersion.V2_2
                && data.random().nextInt(3) == 0) {
            return LanceField.of(1000, own.name(), "fixed_size_list:struct:3", true, own.withName("item"));
        }
        return own;
    }

    private void save(String name, Schema schema, List<List<Object>> rows) throws IOException {
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema, rows)) {
            ArrowFiles.write(directory.resolve(name + ".arrow"), batch, null);
        }
    }

    private static void assertReads(Path path, FileVersion version, List<List<Object>> expected, Random random) {
        try (BufferAllocator allocator = Allocators.create();
                TableContext table = TableContext.open(path.toString(), Map.of())) {
            Manifest manifest = table.latest();
            Fragment fragment = manifest.fragments().first();
            assertThat(manifest.fileVersion()).isEqualTo(version);
            try (FragmentReader reader = new FragmentReader(
                    table, ScanTask.of(manifest, fragment, fragment.rootFiles(), manifest.schema()), allocator)) {
                for (int i = 0; i < 6; i++) {
                    int from = i == 0 ? 0 : random.nextInt(expected.size());
                    int count = i == 0 ? expected.size() : 1 + random.nextInt(Math.min(expected.size() - from, 300));
                    List<List<Object>> rows = new ArrayList<>();
                    while (rows.size() < count) {
                        try (VectorSchemaRoot batch = reader.readSome(from + rows.size(), count - rows.size())) {
                            rows.addAll(ArrowAssert.rows(batch));
                        }
                    }
                    ArrowAssert.assertSameRows(rows, expected.subList(from, from + count));
                }
            }
        }
    }
}
