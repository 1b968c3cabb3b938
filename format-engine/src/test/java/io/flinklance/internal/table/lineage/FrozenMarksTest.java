package io.flinklance.internal.table.lineage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.connector.model.Fate;
import io.flinklance.internal.connector.model.FieldName;
import io.flinklance.internal.connector.model.WriterInput;
import io.flinklance.internal.schema.LanceType;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.WriteSchemaCodec;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.testing.Tables;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The samples were taken of the frozen grouped table, and must stay readable for ever. */
class FrozenMarksTest {
    private static final WriterInput INPUT = new WriterInput(Set.of(), true, 7);
    private static final Map<FieldName, Fate> FORMER = Map.of(
            new FieldName(FieldName.TABLE, "renamed"), new Fate.Kept(0),
            new FieldName(FieldName.TABLE, "dropped"), new Fate.Dropped(LanceType.parse("string"), false),
            new FieldName(FieldName.TABLE, "lost"), new Fate.Untraceable("why"));

    private static Path frozen(String name) throws URISyntaxException {
        return Path.of(FrozenMarksTest.class.getResource("/frozen/" + name).toURI());
    }

    private static byte[] sample(String name) throws IOException, URISyntaxException {
        return HexFormat.of()
                .parseHex(Files.readString(frozen("marks-1/" + name)).replaceAll("\\s", ""));
    }

    @ParameterizedTest
    @ValueSource(strings = {"names.hex", "short-names.hex"})
    void namesOfFormat1(String name) throws Exception {
        try (TableHandle table = Tables.handle(frozen("grouped-revision-1"))) {
            Manifest newest = table.context().latest();

            assertThat(StoredNamesCodec.restore(List.of(sample(name)), table.context(), newest, INPUT))
                    .isEqualTo(FollowedNames.at(newest, FORMER));
        }
    }

    @Test
    void namesOfANewerFormatAreRefused() {
        assertThatThrownBy(() -> StoredNamesCodec.decode(new byte[] {8, 2})).hasMessageContaining("format 2");
    }

    @Test
    void theSchemaOfPendingFilesWithItsMark() throws Exception {
        try (TableHandle table = Tables.handle(frozen("grouped-revision-1"))) {
            assertThat(WriteSchemaCodec.decode(sample("write-schema.hex")).seen())
                    .isEqualTo(TableMark.of(table.context().latest()));
        }
    }
}
