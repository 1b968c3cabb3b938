package io.flinklance.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ObjectStoresTest {
    /** Opening a store makes no request, so this needs no server. */
    @ParameterizedTest
    @ValueSource(strings = {"s3", "S3", "s3a", "s3+ddb"})
    void everyS3SchemeFindsItsProvider(String scheme) {
        try (ObjectStore store = ObjectStores.open(scheme + "://bucket/t/", Map.of())) {
            assertThat(store.uri()).isEqualTo("s3://bucket/t");
        }
    }

    @Test
    void aProviderChoosesAmongTheSpellingsOfItsLocations() {
        assertThat(ObjectStores.canonical("s3a://bucket/t//")).isEqualTo("s3://bucket/t");
        assertThat(ObjectStores.canonical("unserved://host/t/")).isEqualTo("unserved://host/t");
        assertThat(ObjectStores.canonical("file:///a/b/")).isEqualTo("/a/b");
    }

    @Test
    void aLocalStoreIgnoresSharedOptionsAndRefusesOthers(@TempDir Path directory) {
        try (ObjectStore store = ObjectStores.open(directory.toString(), Map.of("AWS_REGION", "eu-west-1"))) {
            assertThat(store.uri()).isEqualTo(directory.toString());
        }
        assertThatThrownBy(() -> ObjectStores.open(directory.toString(), Map.of("regoin", "eu-west-1")))
                .hasMessageContaining("Unknown option storage.regoin");
    }
}
