package io.flinklance.azure.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.ObjectWriter;
import io.flinklance.testing.Azurite;
import io.flinklance.testing.ObjectStoreContract;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class AzuriteStoreTest extends ObjectStoreContract {
    private final Azurite azurite = Azurite.get();

    @Override
    protected ObjectStore newStore() {
        return azurite.newStore();
    }

    @Test
    void signaturesHoldForAwkwardDirectoriesAndAContainersRoot() {
        String container = store.uri().replace("/tables", "");
        try (ObjectStore root = ObjectStores.open(container, azurite.options())) {
            root.put("b,a &=+%é/x", new byte[1]);

            assertThat(root.listDirectories("")).containsExactly("b,a &=+%é");
            assertThat(root.list("b,a &=+%é"))
                    .containsExactly(root.head("b,a &=+%é/x").orElseThrow());
        }
    }

    @Test
    void blocksStayUnseenUntilTheUploadIsFinished() {
        byte[] data = randomBytes(17 << 20);
        try (ObjectWriter writer = store.create("file")) {
            writer.write(ByteBuffer.wrap(data));
        }
        assertThat(store.list("")).isEmpty();
        assertThat(store.head("file")).isEmpty();

        try (ObjectWriter writer = store.create("file")) {
            writer.write(ByteBuffer.wrap(data));
            writer.finish();
        }
        assertThat(ByteBuffer.wrap(store.get("file")).mismatch(ByteBuffer.wrap(data)))
                .isEqualTo(-1);
    }

    @Test
    void aSasWritesAndReads() {
        try (ObjectStore signed = withSas(azurite.sas("rwdlc", Instant.now().plusSeconds(3600)))) {
            assertThat(signed.putIfAbsent("a", new byte[2])).isTrue();
            assertThat(signed.putIfAbsent("a", new byte[1])).isFalse();
            assertThat(signed.list("")).extracting(ObjectInfo::size).containsExactly(2L);
        }
    }

    @Test
    void aSasThatFallsShortIsExplained() {
        try (ObjectStore expired = withSas(azurite.sas("rwdlc", Instant.parse("2020-01-02T03:04:05Z")));
                ObjectStore readOnly = withSas(azurite.sas("rl", Instant.now().plusSeconds(3600)))) {
            assertRefuses(expired, "The SAS expired at 2020-01-02T03:04:05Z");
            assertThat(readOnly.list("")).isEmpty();
            assertThatThrownBy(() -> readOnly.putIfAbsent("a", new byte[1]))
                    .hasMessageContaining("for a writer to create, write and delete");
        }
    }

    @Test
    void aWrongKeyContainerOrAccountIsExplained() {
        Map<String, String> otherAccount = azurite.options("azure_storage_account_name", "nobody");
        otherAccount.put("azure_storage_endpoint", azurite.endpoint().replace(Azurite.ACCOUNT, "nobody"));
        try (ObjectStore key = ObjectStores.open(store.uri(), azurite.options("azure_storage_account_key", "abcd"));
                ObjectStore container = ObjectStores.open("az://absent/t", azurite.options());
                ObjectStore account = ObjectStores.open(store.uri(), otherAccount);
                ObjectStore anonymous = ObjectStores.open(
                        store.uri(),
                        Map.of("endpoint", azurite.endpoint(), "allow_http", "true", "skip_signature", "true"))) {
            assertRefuses(key, "storage.account_key must be a current key");
            assertRefuses(container, "the container 'absent' does not exist");
            assertRefuses(account, "no such account");
            assertRefuses(anonymous, "open to the public");
        }
    }

    private ObjectStore withSas(String token) {
        return ObjectStores.open(
                store.uri(), Map.of("endpoint", azurite.endpoint(), "allow_http", "true", "sas_token", token));
    }

    private static void assertRefuses(ObjectStore refused, String advice) {
        List<Runnable> requests = List.of(
                () -> refused.list(""),
                () -> refused.head("a"),
                () -> refused.find("a"),
                () -> refused.putIfAbsent("a", new byte[1]));
        for (Runnable request : requests) {
            assertThatThrownBy(request::run)
                    .isInstanceOf(StorageException.class)
                    .isNotInstanceOf(ObjectNotFoundException.class)
                    .hasMessageContaining(advice)
                    .hasMessageNotContaining("sig=");
        }
    }
}
