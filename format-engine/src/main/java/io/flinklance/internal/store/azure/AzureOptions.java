package io.flinklance.internal.store.azure;

import io.flinklance.LanceException;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.remote.RequestLimits;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The names of Azure's {@code storage.*} options, in all of Lance's spellings. */
public final class AzureOptions {
    public static final List<String> NAMES = Stream.concat(
                    Stream.of(
                            "account_name",
                            "account_key",
                            "sas_token",
                            "bearer_token",
                            "tenant_id",
                            "client_id",
                            "client_secret",
                            "federated_token_file",
                            "authority_host",
                            "skip_signature",
                            "endpoint",
                            "use_emulator",
                            "allow_http"),
                    RequestLimits.NAMES.stream())
            .toList();
    private static final Map<String, String> ALIASES = Map.of(
            "access_key", "account_key",
            "master_key", "account_key",
            "sas_key", "sas_token",
            "token", "bearer_token",
            "authority_id", "tenant_id",
            "use_http", "allow_http");

    private AzureOptions() {}

    /** Returns the short name of an option or of an environment variable. */
    public static String plainName(String given) {
        String bare = given.toLowerCase(Locale.ROOT).replaceFirst("^azure_(storage_)?", "");
        return ALIASES.getOrDefault(bare, bare);
    }

    /** Returns Azure's options under their short names, without those that are meant for other stores. */
    static Map<String, String> plain(Map<String, String> options) {
        Map<String, String> values = new HashMap<>();
        Map<String, String> spellings = new HashMap<>();
        new TreeMap<>(options).forEach((given, value) -> {
            String name = plainName(given);
            if (NAMES.contains(name)) {
                String earlier = values.put(name, value.strip());
                String spelling = spellings.put(name, given);
                if (earlier != null && !earlier.equals(value.strip())) {
                    throw new LanceException("storage." + spelling + " and storage." + given
                            + " are one option, but have different values. Keep one.");
                }
            } else if (!ObjectStores.isShared(given)) {
                throw new LanceException(
                        "Unknown option storage." + given + ". Azure takes " + String.join(", ", NAMES) + ".");
            }
        });
        return values;
    }
}
