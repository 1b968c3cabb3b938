package io.flinklance.azure.internal;

import io.flinklance.LanceException;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.azure.AzureOptions;
import io.flinklance.internal.store.remote.Endpoints;
import io.flinklance.internal.store.remote.RemoteClient;
import io.flinklance.internal.store.remote.RemoteSettings;
import io.flinklance.internal.store.remote.RequestLimits;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * How to reach an account, from the options and then from the environment. No message repeats a credential or an
 * endpoint.
 *
 * @param endpoint has no closing slash, and is followed by a container's name in each request
 */
record AzureSettings(String endpoint, AzureCredential credential, Duration connectTimeout, Duration timeout)
        implements RemoteSettings {
    private static final String EMULATOR_ACCOUNT = "devstoreaccount1";

    /** Takes the options under their short names. */
    static AzureSettings of(Map<String, String> options, Map<String, String> environment) {
        Map<String, String> values = new HashMap<>();
        new TreeMap<>(environment).forEach((variable, value) -> {
            String name = AzureOptions.plainName(variable);
            if (variable.startsWith("AZURE_") && AzureOptions.NAMES.contains(name) && !value.isBlank()) {
                values.put(name, value.strip());
            }
        });
        values.putAll(options);
        boolean emulator = ObjectStores.flag(values, "use_emulator", false);
        if (emulator) {
            String account = values.computeIfAbsent("account_name", name -> EMULATOR_ACCOUNT);
            String server = environment.getOrDefault("AZURITE_BLOB_STORAGE_URL", "http://127.0.0.1:10000");
            values.putIfAbsent("endpoint", server.replaceFirst("/+$", "") + "/" + account);
        }
        RequestLimits limits = RequestLimits.of(options);
        return new AzureSettings(
                endpoint(values, emulator),
                CredentialOptions.choose(options, values, emulator),
                limits.connectTimeout(),
                limits.timeout());
    }

    private static String endpoint(Map<String, String> values, boolean emulator) {
        String account = values.get("account_name");
        if (account != null && !account.matches("[a-z0-9]{3,24}")) {
            throw new LanceException("storage.account_name must be the account's name alone: 3 to 24 small letters"
                    + " and digits. An address goes in storage.endpoint.");
        }
        String endpoint = values.get("endpoint");
        if (endpoint == null) {
            if (account == null) {
                throw new LanceException("An az: path needs its storage account. Set storage.account_name, or the"
                        + " environment variable AZURE_STORAGE_ACCOUNT_NAME.");
            }
            return "https://" + account + ".blob.core.windows.net";
        }
        if (!Endpoints.isWellFormed(endpoint)) {
            throw new LanceException("storage.endpoint must have the form https://host[:port][/account], with no"
                    + " credentials. A SAS goes in storage.sas_token.");
        }
        if (endpoint.startsWith("http:") && !ObjectStores.flag(values, "allow_http", emulator)) {
            throw new LanceException("storage.endpoint is an http: address, to which credentials would go in the"
                    + " clear. Use https:, or set storage.allow_http to true.");
        }
        return endpoint.replaceFirst("/+$", "");
    }

    @Override
    public RemoteClient connect() {
        return new AzureClient(this);
    }
}
