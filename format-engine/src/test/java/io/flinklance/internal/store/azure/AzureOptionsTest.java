package io.flinklance.internal.store.azure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AzureOptionsTest {
    @ParameterizedTest
    @CsvSource({
        "azure_storage_account_name, account_name",
        "AZURE_STORAGE_ACCOUNT_KEY, account_key",
        "azure_storage_master_key, account_key",
        "access_key, account_key",
        "azure_storage_sas_key, sas_token",
        "azure_storage_token, bearer_token",
        "azure_authority_id, tenant_id",
        "azure_client_secret, client_secret",
        "azure_endpoint, endpoint",
        "azure_timeout, timeout"
    })
    void lancesSpellingsMeanOneOption(String given, String plain) {
        assertThat(AzureOptions.plain(Map.of(given, " value\n"))).isEqualTo(Map.of(plain, "value"));
    }

    @Test
    void twoSpellingsMustAgree() {
        assertThat(AzureOptions.plain(Map.of("account_key", "a", "access_key", "a")))
                .hasSize(1);
        assertThatThrownBy(() -> AzureOptions.plain(Map.of("account_key", "hunter2", "access_key", "hunter3")))
                .hasMessageContaining("storage.access_key and storage.account_key")
                .hasMessageNotContaining("hunter");
    }

    @Test
    void eachStoreIgnoresTheOptionsOfTheOthersButNoTypo(@TempDir Path directory) {
        Map<String, String> options = Map.of(
                "aws_endpoint",
                "http://127.0.0.1:1",
                "azure_endpoint",
                "http://127.0.0.1:2",
                "account_name",
                "lake",
                "aws_skip_signature",
                "true",
                "fsync",
                "false");

        assertThat(AzureOptions.plain(options))
                .isEqualTo(Map.of("endpoint", "http://127.0.0.1:2", "account_name", "lake"));
        for (String uri : List.of(directory.toString(), "s3://bucket/t")) {
            try (ObjectStore store = ObjectStores.open(uri, options)) {
                assertThat(store.uri()).isEqualTo(uri);
            }
        }
        assertThatThrownBy(() -> AzureOptions.plain(Map.of("acount_name", "lake")))
                .hasMessageContainingAll("Unknown option storage.acount_name", "Azure takes account_name");
    }

    @ParameterizedTest
    @ValueSource(strings = {"az://lake/t?sig=hunter2", "az://me:hunter2@lake/t", "az:/hunter2"})
    void aMalformedPathIsNotRepeated(String uri) {
        assertThatThrownBy(() -> ObjectStores.open(uri, Map.of()))
                .hasMessageContaining("az://container/directory")
                .hasMessageNotContaining("hunter2");
    }
}
