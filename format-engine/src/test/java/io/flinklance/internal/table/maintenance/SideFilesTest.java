package io.flinklance.internal.table.maintenance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.CorruptDataException;
import io.flinklance.VersionNotFoundException;
import io.flinklance.maintenance.ConsumerPosition;
import io.flinklance.maintenance.Maintenance;
import io.flinklance.maintenance.Tag;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tags, consumers, and the stored form of everything beside a table's versions. */
class SideFilesTest {
    private TestTable table;
    private Maintenance maintenance;

    @BeforeEach
    void createTable(@TempDir Path directory) {
        table = TestTable.create(directory, TestTable.FLAT, 5);
        maintenance = table.maintenance();
    }

    @AfterEach
    void closeTable() {
        table.close();
    }

    @Test
    void aTagNamesOneExistingVersion() {
        maintenance.createTag("v1.0", 2);
        maintenance.createTag("v1.0", 2);

        assertThatThrownBy(() -> maintenance.createTag("v1.0", 3)).hasMessageContaining("already has a tag");
        assertThatThrownBy(() -> maintenance.createTag("next", 6)).isInstanceOf(VersionNotFoundException.class);
        assertThatThrownBy(() -> maintenance.deleteTag("v2")).hasMessageContaining("[v1.0]");
        assertThat(maintenance.tags()).containsExactly(new Tag("v1.0", 2));
        maintenance.deleteTag("v1.0");
        assertThat(maintenance.tags()).isEmpty();
    }

    @Test
    void aTagOnABranchIsNotTakenForOneOfTheTable() {
        put("_refs/tags/t.json", "{'branch': 'trial', 'version': 2, 'manifestSize': 9, 'metadata': {'version': '7'}}");

        assertThat(maintenance.tags()).isEmpty();
        assertThatThrownBy(() -> new Tags(table.writer.context()).version("t")).hasMessageContaining("tree/trial");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "../x", "a/b", ".x", "a b"})
    void aNameCannotBeAPath(String name) {
        assertThatThrownBy(() -> maintenance.createTag(name, 1)).hasMessageContaining("cannot name a tag");
        assertThatThrownBy(() -> maintenance.resetConsumer(name, 1)).hasMessageContaining("cannot be a consumer id");
    }

    @Test
    void aConsumerMakesNoVersionAndCannotBeResetIntoThePast() {
        maintenance.resetConsumer("job", 4);
        table.expire(1);

        assertThatThrownBy(() -> maintenance.resetConsumer("job", 3)).hasMessageContaining("has expired");
        assertThatThrownBy(() -> maintenance.resetConsumer("job", 7)).hasMessageContaining("does not exist");
        assertThat(maintenance.consumers())
                .extracting(ConsumerPosition::nextVersion)
                .containsExactly(4L);
        assertThat(table.versions()).containsExactly(3L, 4L, 5L);
        maintenance.deleteConsumer("job");
        assertThatThrownBy(() -> maintenance.deleteConsumer("job")).hasMessageContaining("no consumer 'job'");
    }

    @Test
    void theFirstRevisionOfEachFileIsStillRead() {
        put("_consumers/job.json", "{'nextVersion':4,'revision':1,'updated':'2999-01-01T00:00:00Z','whole':true}");
        put("_views/v-1.json", "{'revision':1,'version':1,'view':'/view'}");
        put("_pins/p.json", "{'andLater':false,'revision':1,'version':2,'written':'2999-01-01T00:00:00Z'}");
        put("_pins/dead.json", "{'andLater':true,'revision':1,'version':1,'written':'2020-01-01T00:00:00Z'}");
        put(
                "_expiry/e.json",
                "{'files':['data/left.lance'],'revision':1,'versions':[1],'written':'2020-01-01T00:00:00Z'}");
        put("data/left.lance", "");

        assertThat(table.expire(1).files()).contains("data/left.lance");

        assertThat(table.versions()).containsExactly(1L, 2L, 4L, 5L);
        assertThat(table.files("_expiry")).isEmpty();
        assertThat(maintenance.consumers())
                .containsExactly(new ConsumerPosition("job", 4, true, Instant.parse("2999-01-01T00:00:00Z")));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'version':'2'}",
                "{'version':[2]}",
                "{'version':[null,{'a':1},[3],2]}",
                "{'version':1,'version':2}",
                "{'version':2,'branch':null}",
                "{'version':2,'branch':{'name':'b'}}",
                "{'version':2} trailing",
                "\uFEFF {'version':2}"
            })
    void aLooselyWrittenFileIsRead(String content) {
        put("_refs/tags/t.json", content);

        assertThat(maintenance.tags()).containsExactly(new Tag("t", 2));
    }

    @Test
    void filesAreWrittenCompactlyWithSortedFields() {
        SideFile.write(
                table.store, "f.json", Map.of("z", List.of(1L, 2L), "b", true, "a", Set.of("é\"\n😀"), "e", List.of()));

        assertThat(new String(table.store.get("f.json"), UTF_8))
                .isEqualTo("{'a':['é\\'\\n\\uD83D\\uDE00'],'b':true,'e':[],'revision':1,'z':[1,2]}".replace('\'', '"'));
    }

    @Test
    void aLaterRevisionIsRefused() {
        put("_consumers/job.json", "{'revision':2}");

        assertThatThrownBy(maintenance::consumers).hasMessageContaining("Upgrade");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "[]", "{}", "{'version':'x'}", "{'version':[1", "{'version':1"})
    void aDamagedFileIsNamed(String content) {
        put("_refs/tags/t.json", content);

        assertThatThrownBy(maintenance::tags)
                .isInstanceOf(CorruptDataException.class)
                .hasMessageContaining("t.json");
    }

    private void put(String key, String json) {
        table.store.put(key, json.replace('\'', '"').getBytes(UTF_8));
    }
}
