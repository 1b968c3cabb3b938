package io.flinklance.azure.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.LanceException;
import io.flinklance.azure.internal.AzureCredential.AccountKey;
import io.flinklance.azure.internal.AzureCredential.Anonymous;
import io.flinklance.azure.internal.AzureCredential.ClientSecret;
import io.flinklance.azure.internal.AzureCredential.CredentialChain;
import io.flinklance.azure.internal.AzureCredential.FederatedToken;
import io.flinklance.azure.internal.AzureCredential.Secret;
import io.flinklance.azure.internal.AzureCredential.SharedAccessSignature;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Settings make no request, so these name real hosts. */
class AzureSettingsTest {
    private static final String AUTHORITY = "https://login.microsoftonline.com/";

    @Test
    void anAccountAloneMeansAzureAndTheChain() {
        AzureSettings settings = settings("account_name=lake client_id=me", "");

        assertThat(settings.endpoint()).isEqualTo("https://lake.blob.core.windows.net");
        assertThat(settings.credential()).isEqualTo(new CredentialChain(AUTHORITY, null, "me"));
    }

    @Test
    void theEnvironmentHasLancesVariables() {
        assertThat(
                        settings(
                                "",
                                "AZURE_STORAGE_ACCOUNT_NAME=lake AZURE_STORAGE_ACCESS_KEY=abcd AZURE_STORAGE_SAS_KEY=sig=1"
                                        + " AZURE_STORAGE_ENDPOINT=http://host:1/lake/ AZURE_STORAGE_USE_HTTP=true TOKEN=unrelated"))
                .isEqualTo(
                        settings("account_name=lake account_key=abcd endpoint=http://host:1/lake allow_http=true", ""));
        assertThat(settings("account_name=lake", "AZURE_TENANT_ID=t AZURE_CLIENT_ID=c AZURE_FEDERATED_TOKEN_FILE=/f")
                        .credential())
                .isEqualTo(new FederatedToken(AUTHORITY, "t", "c", "/f"));
    }

    @Test
    void anOptionBeatsTheEnvironmentEvenWithAnotherKindOfCredential() {
        String environment = "AZURE_STORAGE_ACCOUNT_NAME=other AZURE_STORAGE_ACCOUNT_KEY=abcd AZURE_TENANT_ID=t";

        AzureSettings settings = settings("account_name=lake client_id=c client_secret=s", environment);

        assertThat(settings.endpoint()).startsWith("https://lake.");
        assertThat(settings.credential()).isEqualTo(new ClientSecret(AUTHORITY, "t", "c", new Secret("s")));
        assertThat(settings("skip_signature=true", environment).credential()).isEqualTo(new Anonymous());
        assertThat(settings("skip_signature=false", environment).credential())
                .isEqualTo(new AccountKey("other", new Secret("abcd")));
    }

    @Test
    void theEmulatorNeedsNothingElse() {
        AzureSettings settings = settings("use_emulator=true", "");

        assertThat(settings.endpoint()).isEqualTo("http://127.0.0.1:10000/devstoreaccount1");
        assertThat(settings.credential()).isInstanceOf(AccountKey.class);
        assertThat(settings("use_emulator=true", "AZURITE_BLOB_STORAGE_URL=http://azurite:7/")
                        .endpoint())
                .isEqualTo("http://azurite:7/devstoreaccount1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "?se=2030-01-02T00:00:00Z&sig=a+b/c=",
                "se=2030-01-02T00%3A00%3A00Z&sig=a%2Bb%2Fc%3D",
            })
    void aSasIsTakenEncodedOrNot(String token) {
        assertThat(settings("account_name=lake sas_token=" + token, "").credential())
                .isEqualTo(new SharedAccessSignature(
                        new Secret("se=2030-01-02T00%3A00%3A00Z&sig=a%2Bb%2Fc%3D"),
                        Instant.parse("2030-01-02T00:00:00Z")));
    }

    @Test
    void otherCredentialsMeanAnotherClient() {
        assertThat(settings("account_name=lake account_key=abcd", ""))
                .isEqualTo(settings("account_name=lake account_key=abcd client_max_retries=1", ""))
                .isNotEqualTo(settings("account_name=lake account_key=dcba", ""));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "account_key=hunter22 | Set storage.account_name",
                "endpoint=https://host account_key=hunter22 | needs storage.account_name",
                "account_name=AccountKey=hunter22 | name alone",
                "account_name=lake account_key=AccountName=lake;AccountKey=hunter22 | not a connection string",
                "account_name=lake account_key= | storage.account_key is empty",
                "account_name=lake bearer_token=hunter22\tx | control character",
                "account_name=lake sas_token=https://host/lake?sig=hunter22 | after its question mark",
                "account_name=lake sas_token=sig=hunter22%x | after its question mark",
                "account_name=lake sas_token=sv=hunter22 | after its question mark",
                "account_name=lake account_key=hunter22 sas_token=sig=hunter22 | storage.account_key and storage.sas_token",
                "account_name=lake skip_signature=true client_secret=hunter22 | storage.skip_signature and storage.client_secret",
                "account_name=lake client_id=c client_secret=hunter22 | needs storage.tenant_id",
                "account_name=lake authority_host=http://hunter22 | https://host",
                "endpoint=https://host/lake?sig=hunter22 | with no credentials",
                "endpoint=https://host:70000 | https://host[:port]",
                "endpoint=https://me:hunter22@host | with no credentials",
                "endpoint=http://host bearer_token=hunter22 | set storage.allow_http"
            })
    void aMistakeIsExplainedWithoutItsValue(String options, String advice) {
        assertThatThrownBy(() -> settings(options, ""))
                .isInstanceOf(LanceException.class)
                .hasMessageContaining(advice)
                .hasMessageNotContaining("hunter22")
                .hasNoCause();
    }

    private static AzureSettings settings(String options, String environment) {
        return AzureSettings.of(pairs(options), pairs(environment));
    }

    private static Map<String, String> pairs(String text) {
        Map<String, String> pairs = new HashMap<>();
        for (String pair : text.isEmpty() ? new String[0] : text.split(" ")) {
            pairs.put(pair.split("=")[0], pair.split("=", 2)[1]);
        }
        return pairs;
    }
}
