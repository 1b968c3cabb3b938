package io.flinklance.azure.internal;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Who makes the requests. */
sealed interface AzureCredential {
    /** Says what to check after the service has refused a request. */
    String advice();

    /** A value that compares as its text does, and never prints it. */
    record Secret(String text) {
        @Override
        public String toString() {
            return "***";
        }
    }

    record AccountKey(String account, Secret key) implements AzureCredential {
        @Override
        public String advice() {
            return "Check the credentials: storage.account_key must be a current key of the account '" + account + "'.";
        }
    }

    /** @param query is encoded, and has no question mark */
    record SharedAccessSignature(Secret query, @Nullable Instant expiry) implements AzureCredential {
        @Override
        public String advice() {
            return expiry != null && expiry.isBefore(Instant.now())
                    ? "The SAS expired at " + expiry + ". Give a new one as storage.sas_token."
                    : "Check the credentials: storage.sas_token must cover this container and allow to read and"
                            + " list, and for a writer to create, write and delete.";
        }
    }

    record BearerToken(Secret token) implements AzureCredential {
        @Override
        public String advice() {
            return "Check the credentials: storage.bearer_token may have expired, or its holder may lack a role such"
                    + " as Storage Blob Data Contributor.";
        }
    }

    record Anonymous() implements AzureCredential {
        @Override
        public String advice() {
            return "storage.skip_signature sends no credentials, so the container must be open to the public.";
        }
    }

    /** An identity of Microsoft Entra ID, for which the SDK fetches tokens. */
    sealed interface EntraIdentity extends AzureCredential {
        @Override
        default String advice() {
            return "Check the credentials: the identity needs the role Storage Blob Data Reader, or for a writer"
                    + " Storage Blob Data Contributor.";
        }
    }

    record ClientSecret(String authority, String tenant, String client, Secret secret) implements EntraIdentity {}

    record FederatedToken(String authority, String tenant, String client, String file) implements EntraIdentity {}

    /** The SDK's default chain. The client names a managed identity or a workload identity. */
    record CredentialChain(
            String authority,
            @Nullable String tenant,
            @Nullable String client) implements EntraIdentity {}
}
