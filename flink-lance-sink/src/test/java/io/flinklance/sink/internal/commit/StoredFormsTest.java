package io.flinklance.sink.internal.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.common.internal.UnrecoverableException;
import io.flinklance.internal.connector.WriteResult;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.manifest.FileLayout;
import io.flinklance.internal.table.mutate.LooseFile;
import io.flinklance.internal.table.mutate.append.AppendPart;
import io.flinklance.sink.internal.LanceSinkOptions.Mode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The frozen samples must stay readable for ever. A new form gets a new version and a sample of its own. */
class StoredFormsTest {
    private static final SinkStateSerializer SERIALIZER = new SinkStateSerializer(Mode.APPEND);

    private static SinkState state() {
        LanceSchema schema = new LanceSchema(List.of(
                LanceField.of(3, "id", "int64", false),
                LanceField.of(7, "tags", "list", true, LanceField.of(8, "item", "string", true))));
        FileLayout layout = new FileLayout(new int[] {3, 8}, new int[] {0, 1}, 2, 2);
        AppendPart part = new AppendPart(
                new WriteSchema(41, schema, 7),
                List.of(
                        new LooseFile("data/a.lance", 4096, 1000, layout),
                        new LooseFile("data/b.lance", 512, 5, layout)));
        WriteResult files = new WriteResult(part);
        return new SinkState(
                "sink",
                12,
                new Marker(new CommitId(-2, 9), 41),
                11,
                List.of(new PendingCommit(new CommitId(-2, 10), 77, true, List.of(files))));
    }

    private static byte[] sample() throws IOException {
        try (InputStream in = StoredFormsTest.class.getResourceAsStream("/sink-state-1.hex")) {
            return HexFormat.of().parseHex(new String(in.readAllBytes(), StandardCharsets.UTF_8).replaceAll("\\s", ""));
        }
    }

    @Test
    void stateOfVersion1() throws IOException {
        assertThat(SERIALIZER.deserialize(1, sample())).isEqualTo(state());
        assertThat(SERIALIZER.serialize(state())).isEqualTo(sample());
    }

    @Test
    void stateOfANewerReleaseIsRefused() {
        assertThatThrownBy(() -> SERIALIZER.deserialize(2, sample())).hasMessageContaining("has version 2");
        assertThatThrownBy(() -> new PartSerializer(Mode.APPEND).deserialize(2, sample()))
                .hasMessageContaining("version 2");
    }

    @Test
    void theModeCanChangeOnlyWithNothingPending() throws IOException {
        var upsert = new SinkStateSerializer(Mode.UPSERT);
        SinkState settled = new SinkState("sink", 0, null, 1, List.of());

        assertThat(upsert.deserialize(1, SERIALIZER.serialize(settled))).isEqualTo(settled);
        assertThatThrownBy(() -> upsert.deserialize(1, sample()))
                .isInstanceOf(UnrecoverableException.class)
                .hasMessageContainingAll("'append'", "'upsert'");
    }

    @Test
    void earlierRunsOfRevision1() {
        Map<String, String> config = Map.of("flink-lance.stream-runs.sink", "1:b:9:41,1:a:4:20");
        assertThat(Markers.STREAMS.shows(config, "sink", new CommitId(10, 4))).isTrue();
        assertThat(Markers.STREAMS.shows(config, "sink", new CommitId(10, 5))).isFalse();
    }

    @Test
    void markerOfRevision1() {
        Map<String, String> config = Map.of("flink-lance.stream.sink", "1:fffffffffffffffe:9:41");
        assertThat(Markers.STREAMS.find(config, "sink")).isEqualTo(state().committed());
    }
}
