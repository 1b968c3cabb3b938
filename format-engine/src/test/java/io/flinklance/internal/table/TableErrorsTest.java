package io.flinklance.internal.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.CorruptDataException;
import io.flinklance.SchemaMismatchException;
import io.flinklance.StorageException;
import io.flinklance.TableNotFoundException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.proto.TableProto;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TableErrorsTest {
    @TempDir
    Path directory;

    private void createThen(Consumer<TableProto.Header.Builder> edit) {
        try (TableHandle table = Tables.handle(directory)) {
            Tables.create(table, "flat", "id int64 not null, name string", List.of(List.of(1L, "a")));
            Tables.editHeader(table, 1, edit);
        }
    }

    @Test
    void aMissingTableIsNamed() {
        assertThatThrownBy(() -> LanceTable.open(directory.resolve("nothing").toString()))
                .isInstanceOf(TableNotFoundException.class)
                .hasMessageContaining("nothing");
    }

    @Test
    void aTableThatCannotBeListedIsNotTakenForAMissingOne() {
        createThen(header -> {});
        FailingStore store = FailingStore.over(directory);
        store.failAlways(FailingStore.When.BEFORE, request -> request.kind() == Kind.LIST);
        try (TableHandle table = Tables.handle(store)) {
            assertThatThrownBy(table::latest).isInstanceOf(StorageException.class);
            assertThatThrownBy(() -> Tables.append(table, "id int64", Tables.longs(0, 1, 1)))
                    .isInstanceOf(StorageException.class);
            assertThat(store.bytesWritten("")).isZero();
        }
    }

    @Test
    void aDamagedManifestIsNamedAndNeverWrittenOver() throws IOException {
        createThen(header -> {});
        Path manifest = directory.resolve(ManifestNaming.V2.key(1));
        Files.write(manifest, Arrays.copyOf(Files.readAllBytes(manifest), 40));
        try (TableHandle table = Tables.handle(directory)) {
            assertThatThrownBy(table::latest)
                    .isInstanceOf(CorruptDataException.class)
                    .hasMessageContainingAll(manifest.toString(), "footer");
            assertThatThrownBy(() -> Tables.append(table, "id int64", Tables.longs(0, 1, 1)))
                    .isInstanceOf(CorruptDataException.class);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {6, 9, 40, 62, 63})
    void anUnknownReaderFlagIsRefusedByItsBit(int bit) {
        createThen(header -> header.setReaderFlags(1L << bit));
        try (LanceTable table = Tables.handle(directory)) {
            assertThatThrownBy(table::latest)
                    .isInstanceOf(UnsupportedFeatureException.class)
                    .hasMessageContaining(directory.toString())
                    .hasMessageFindingMatch("bits? \\{?" + bit + "\\b");
        }
    }

    @Test
    void anUnknownWriterFlagAllowsOnlyReading() {
        createThen(header -> header.setWriterFlags(1L << 15));
        try (TableHandle table = Tables.handle(directory)) {
            assertThat(Tables.rows(table.latest())).containsExactly(List.of(1L, "a"));
            assertThatThrownBy(() -> table.dropColumns(List.of("name")))
                    .isInstanceOf(UnsupportedFeatureException.class)
                    .hasMessageContainingAll(directory.toString(), "writer", "15");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"b int64, a int64, s struct<x int64, y int64>", "a int64, b int64, s struct<y int64, x int64>"})
    void aBatchInAnotherOrderThanItsSchemaIsRefused(String order) {
        Schema declared =
                Schemas.parse("a int64, b int64, s struct<x int64, y int64>").toArrow();
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch =
                        VectorSchemaRoot.create(Schemas.parse(order).toArrow(), allocator)) {
            batch.setRowCount(1);
            assertThatThrownBy(() -> LanceTable.create(directory.toString(), RowBatches.of(declared, List.of(batch))))
                    .isInstanceOf(SchemaMismatchException.class)
                    .hasMessageContaining("same order");
        }
    }

    @Test
    void changesThatDoNotFitAreRefusedAndLeaveNothing() throws IOException {
        createThen(header -> {});
        try (TableHandle table = Tables.handle(directory)) {
            assertThatThrownBy(() -> Tables.append(table, "id int64, name int64", Tables.longs(0, 1, 2)))
                    .hasMessageContainingAll("'name'", "int64", "string");
            assertThatThrownBy(() -> Tables.append(table, "name string", List.of(List.of("b"))))
                    .hasMessageContainingAll("'id'", "NOT NULL");
            assertThatThrownBy(() ->
                            table.addColumns(Schemas.parse("n int32 not null").toArrow()))
                    .hasMessageContaining("nullable");
            assertThatThrownBy(
                            () -> table.addColumns(Schemas.parse("name string").toArrow()))
                    .hasMessageContaining("already has");
            assertThatThrownBy(() -> table.renameColumn("name", "id")).hasMessageContaining("already has");
            assertThatThrownBy(() -> table.dropColumns(List.of("id", "name")))
                    .hasMessageContaining("at least one column");
            assertThatThrownBy(() -> table.group("g:nope")).hasMessageContaining("nope");
            assertThatThrownBy(() -> table.ungroup("nope")).hasMessageContaining("no group 'nope'");
            assertThatThrownBy(() -> Tables.create(table, "flat", "id int64", List.of()))
                    .hasMessageContaining("already a Lance table");
            assertThat(table.snapshots().list()).hasSize(1);
        }
        try (Stream<Path> files = Files.list(directory.resolve("data"))) {
            assertThat(files).hasSize(1);
        }
    }
}
