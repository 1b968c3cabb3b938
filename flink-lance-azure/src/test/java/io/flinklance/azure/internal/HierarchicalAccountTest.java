package io.flinklance.azure.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.azure.internal.MockServer.Answer;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.testing.ObjectStoreContract;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class HierarchicalAccountTest extends ObjectStoreContract {
    private final MockServer server = new MockServer();

    @Override
    protected ObjectStore newStore() {
        return server.open();
    }

    @AfterEach
    void stopServer() throws IOException {
        server.close();
    }

    @Test
    void aDirectoryIsNoObject() {
        store.put("data/a", new byte[1]);

        assertThat(server.account.names()).contains("t/data");
        assertThat(store.head("data")).isEmpty();
        assertThat(store.find("data")).isEmpty();
        assertThat(store.list("")).isEmpty();
    }

    @Test
    void aDirectoryStaysWhileItHoldsSomething() {
        store.put("data/a", new byte[1]);

        store.delete("data");

        assertThat(store.get("data/a")).hasSize(1);
    }

    @Test
    void deletingATreeLeavesNoDirectory() {
        List.of("_versions/1", "_refs/tags/a", "_refs/tags/b", "data/x/y/z", "top")
                .forEach(key -> store.put(key, new byte[1]));
        store.put("emptied/a", new byte[1]);
        store.delete("emptied/a");

        ObjectStores.deleteTree(store, "");

        assertThat(server.account.names()).isEmpty();
    }

    @Test
    void placeholdersInAListingAreDirectories() {
        String properties = "<Last-Modified>Tue, 03 Mar 2026 10:00:00 GMT</Last-Modified><Etag>1</Etag>"
                + "<Content-Length>0</Content-Length>";
        byte[] listing = """
                <EnumerationResults><Blobs>
                <Blob><Name Encoded="true">t/a+%%EF%%BF%%BF</Name><Properties>%1$s</Properties><Metadata/></Blob>
                <Blob><Name>t/marked</Name><Properties>%1$s</Properties>
                  <Metadata><hdi_isfolder>true</hdi_isfolder></Metadata></Blob>
                <BlobPrefix><Name>t/marked/</Name></BlobPrefix>
                <Blob><Name>t/typed</Name><Properties>%1$s<ResourceType>directory</ResourceType></Properties></Blob>
                </Blobs><NextMarker/></EnumerationResults>""".formatted(properties).getBytes(UTF_8);
        server.next(call -> call.send(new Answer(200, Map.of(), listing)));
        server.next(call -> call.send(new Answer(200, Map.of(), listing)));

        assertThat(store.list("")).extracting(ObjectInfo::key).containsExactly("a+\uFFFF");
        assertThat(store.listDirectories("")).containsExactly("marked", "typed");
    }
}
