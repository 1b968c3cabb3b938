package io.flinklance.azure.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.azure.identity.AzureAuthorityHosts;
import io.flinklance.LanceException;
import io.flinklance.azure.internal.AzureCredential.AccountKey;
import io.flinklance.azure.internal.AzureCredential.Anonymous;
import io.flinklance.azure.internal.AzureCredential.BearerToken;
import io.flinklance.azure.internal.AzureCredential.ClientSecret;
import io.flinklance.azure.internal.AzureCredential.CredentialChain;
import io.flinklance.azure.internal.AzureCredential.FederatedToken;
import io.flinklance.azure.internal.AzureCredential.Secret;
import io.flinklance.azure.internal.AzureCredential.SharedAccessSignature;
import io.flinklance.internal.store.ObjectStores;
import java.net.URLDecoder;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Chooses and checks a credential. No message repeats a value. */
final class CredentialOptions {
    /** Each of these names a kind of credential. Where the environment has several, Lance prefers them in this order. */
    private static final List<String> KINDS = List.of(
            "skip_signature", "bearer_token", "account_key", "federated_token_file", "client_secret", "sas_token");

    /** Every emulator has this key, which Microsoft publishes. */
    private static final String EMULATOR_KEY =
            "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==";

    private CredentialOptions() {}

    /** @param values the options, with the environment behind them */
    static AzureCredential choose(Map<String, String> options, Map<String, String> values, boolean emulator) {
        List<String> given = kindsIn(options);
        if (given.size() > 1) {
            throw new LanceException("storage." + String.join(" and storage.", given) + " are different ways to sign"
                    + " in to Azure. Keep one, or none to use Azure's credential chain.");
        }
        List<String> kinds = given.isEmpty() ? kindsIn(values) : given;
        if (kinds.isEmpty()) {
            return emulator
                    ? accountKey(values, EMULATOR_KEY)
                    : new CredentialChain(authority(values), values.get("tenant_id"), values.get("client_id"));
        }
        String kind = kinds.get(0);
        String value = values.getOrDefault(kind, "");
        if (value.isEmpty() || value.chars().anyMatch(Character::isISOControl)) {
            throw new LanceException("storage." + kind + " is empty or contains a line break or control character.");
        }
        return switch (kind) {
            case "skip_signature" -> new Anonymous();
            case "bearer_token" -> new BearerToken(new Secret(value));
            case "account_key" -> accountKey(values, value);
            case "federated_token_file" ->
                new FederatedToken(
                        authority(values), needed(values, "tenant_id", kind), needed(values, "client_id", kind), value);
            case "client_secret" ->
                new ClientSecret(
                        authority(values),
                        needed(values, "tenant_id", kind),
                        needed(values, "client_id", kind),
                        new Secret(value));
            default -> signature(value);
        };
    }

    private static List<String> kindsIn(Map<String, String> values) {
        return KINDS.stream()
                .filter(kind -> kind.equals("skip_signature")
                        ? ObjectStores.flag(values, kind, false)
                        : values.containsKey(kind))
                .toList();
    }

    private static String needed(Map<String, String> values, String name, String kind) {
        String value = values.get(name);
        if (value == null || value.isEmpty()) {
            throw new LanceException("Azure's " + kind + ", given as an option or in the environment, needs storage."
                    + name + " as well.");
        }
        return value;
    }

    private static String authority(Map<String, String> values) {
        String host = values.getOrDefault("authority_host", AzureAuthorityHosts.AZURE_PUBLIC_CLOUD);
        if (!host.matches("https://[\\w.:-]+/?")) {
            throw new LanceException("storage.authority_host must have the form https://host[:port].");
        }
        return host;
    }

    private static AzureCredential accountKey(Map<String, String> values, String key) {
        if (!key.matches("([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}(==)?|[A-Za-z0-9+/]{3}=?)?")) {
            throw new LanceException("storage.account_key must be the account's key alone, in Base64, and not a"
                    + " connection string or a SAS.");
        }
        return new AccountKey(needed(values, "account_name", "account_key"), new Secret(key));
    }

    /** Takes the token encoded or not, as Lance does. A plus sign is part of the signature, and no space. */
    private static AzureCredential signature(String token) {
        Map<String, String> fields = new LinkedHashMap<>();
        for (String field : token.replaceFirst("^\\?", "").split("&")) {
            String[] parts = field.split("=", 2);
            if (parts.length < 2 || !parts[0].matches("\\w+") || parts[1].matches(".*%(?!\\p{XDigit}{2}).*")) {
                throw notASignature();
            }
            fields.put(parts[0], URLDecoder.decode(parts[1].replace("+", "%2B"), UTF_8));
        }
        if (!fields.containsKey("sig")) {
            throw notASignature();
        }
        return new SharedAccessSignature(new Secret(BlobRequest.encodeQuery(fields)), expiry(fields.get("se")));
    }

    private static LanceException notASignature() {
        return new LanceException("storage.sas_token must be the part of a SAS URL after its question mark, such as"
                + " sv=...&sp=...&sig=...");
    }

    /** The time serves only to explain a refusal, so one that cannot be read is left for the service to judge. */
    private static @Nullable Instant expiry(@Nullable String text) {
        if (text == null) {
            return null;
        }
        try {
            return text.contains("T")
                    ? OffsetDateTime.parse(text).toInstant()
                    : LocalDate.parse(text).atStartOfDay().toInstant(ZoneOffset.UTC);
        } catch (DateTimeParseException e) {
            return null;
        }
    }
}
