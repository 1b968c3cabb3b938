package io.flinklance.internal.table.mutate.fill;

import static io.flinklance.internal.table.mutate.MutatedTable.ids;
import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.CorruptDataException;
import io.flinklance.internal.proto.MutationProto;
import io.flinklance.internal.table.mutate.MutatedTable;
import io.flinklance.internal.table.mutate.MutationTestBase;
import io.flinklance.internal.table.mutate.upsert.UpsertPart;
import io.flinklance.internal.table.mutate.upsert.UpsertPartCodec;
import io.flinklance.testing.Tables;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A sample is never written again: a new format gets a new one beside it, from {@link #main}. */
class FrozenFormatsTest extends MutationTestBase {
    private Path sample;

    private void copySample(String name) throws IOException, URISyntaxException {
        sample = Path.of(getClass().getResource("/frozen/" + name).toURI());
        Path frozen = sample.resolve("table");
        try (Stream<Path> files = Files.walk(frozen)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                table.store.put(frozen.relativize(file).toString(), Files.readAllBytes(file));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mutations-1", "mutations-2"})
    void stagedValuesAndPendingPartsOfEachFormatCommit(String name) throws IOException, URISyntaxException {
        copySample(name);
        UpsertPart restored = UpsertPartCodec.decode(Files.readAllBytes(sample.resolve("upsert.part")));
        // A checkpoint may store it again before it is committed.
        table.upsert(table.upserter(), UpsertPartCodec.decode(restored.encode()));
        Filler filler = table.filler(false);
        table.fill(filler, FillPartCodec.decode(Files.readAllBytes(sample.resolve("fill.part"))));
        table.publishAll(filler);

        assertThat(table.stock.query("id >= 99 AND id <= 105"))
                .containsExactly(
                        row(99L, 1099L, 99L),
                        row(100L, 1100L, -1L),
                        row(101L, 1101L, -2L),
                        row(103L, 1103L, -3L),
                        row(105L, 1105L, null),
                        row(102L, 0L, -2L));
    }

    @Test
    void aDamagedListIsNamed() throws IOException, URISyntaxException {
        copySample("mutations-1");
        String key = StagedFills.keyIn(table.manifest());
        byte[] list = table.store.get(key);
        list[list.length / 2] ^= 1;
        table.store.put(key, list);

        assertThatThrownBy(() -> table.publishAll(table.filler(true)))
                .isInstanceOf(CorruptDataException.class)
                .hasMessageContainingAll(key, "checksum");
    }

    @Test
    void laterFormatsAreRefused() {
        assertThatThrownBy(() -> FillPartCodec.decode(MutationProto.StagedFiles.newBuilder()
                        .setFormat(2)
                        .build()
                        .toByteArray()))
                .hasMessageContaining("format 2");
        assertThatThrownBy(() -> UpsertPartCodec.decode(
                        MutationProto.Upserts.newBuilder().setFormat(3).build().toByteArray()))
                .hasMessageContaining("format 3");
    }

    /** Writes a sample of today's formats to the directory given. */
    public static void main(String[] args) throws IOException {
        Path directory = Path.of(args[0]);
        try (MutatedTable table = new MutatedTable(directory)) {
            Tables.create(table.other, "flat", COLUMNS, Tables.longs(0, 4100, 2));
            MutatedTable.Addresses read = table.addresses();
            Filler filler = table.filler(false);
            table.fill(filler, table.byAddress("v int64", read, ids(0, 100), id -> id));
            table.fill(filler, table.byAddress("v int64", read, ids(100, 101), id -> -1L));
            table.fill(filler, table.byKey("v int64", ids(101, 103), id -> -2L));
            Files.write(
                    directory.resolve("fill.part"),
                    table.byAddress("v int64", read, ids(103, 104), id -> -3L).encode());
            Files.write(
                    directory.resolve("upsert.part"),
                    table.upserts(COLUMNS, List.of(row(102L, 0L)), List.of(row(104L)))
                            .encode());
        }
    }
}
