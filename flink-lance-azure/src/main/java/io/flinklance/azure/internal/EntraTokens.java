package io.flinklance.azure.internal;

import com.azure.core.credential.AccessToken;
import com.azure.core.credential.TokenCredential;
import com.azure.core.credential.TokenRequestContext;
import com.azure.core.http.HttpClient;
import com.azure.identity.ClientSecretCredentialBuilder;
import com.azure.identity.DefaultAzureCredentialBuilder;
import com.azure.identity.WorkloadIdentityCredentialBuilder;
import io.flinklance.azure.internal.AzureCredential.ClientSecret;
import io.flinklance.azure.internal.AzureCredential.CredentialChain;
import io.flinklance.azure.internal.AzureCredential.EntraIdentity;
import io.flinklance.azure.internal.AzureCredential.FederatedToken;
import io.flinklance.internal.store.remote.RequestFailure;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps an identity's token, and has the SDK fetch the next shortly before it expires. */
final class EntraTokens {
    private static final Logger LOG = LoggerFactory.getLogger(EntraTokens.class);
    private static final String SCOPE = "https://storage.azure.com/.default";
    private static final Duration RENEWAL_MARGIN = Duration.ofMinutes(4);
    private static final Duration RENEWAL_PAUSE = Duration.ofSeconds(30);

    private final Supplier<TokenCredential> source;
    private final InstantSource clock;
    private final ReentrantLock lock = new ReentrantLock();
    private @Nullable TokenCredential credential;
    private @Nullable AccessToken token;
    private Instant lastAsked = Instant.MIN;

    EntraTokens(EntraIdentity identity, HttpClient http) {
        this(() -> sdkCredential(identity, http), InstantSource.system());
    }

    EntraTokens(Supplier<TokenCredential> source, InstantSource clock) {
        this.source = source;
        this.clock = clock;
    }

    String current() {
        try {
            lock.lockInterruptibly();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw RequestFailure.interrupted();
        }
        try {
            token = renewedIfDue(token);
            return token.getToken();
        } finally {
            lock.unlock();
        }
    }

    private AccessToken renewedIfDue(@Nullable AccessToken held) {
        Instant now = clock.instant();
        if (held == null || !now.isBefore(held.getExpiresAt().toInstant())) {
            // An identity that has signed in before is more likely to have met an outage than to be wrong.
            return fetch(now, held == null ? Reason.REFUSED : Reason.PASSING);
        }
        if (now.plus(RENEWAL_MARGIN).isBefore(held.getExpiresAt().toInstant())
                || now.isBefore(lastAsked.plus(RENEWAL_PAUSE))) {
            return held;
        }
        try {
            return fetch(now, Reason.PASSING);
        } catch (RequestFailure e) {
            LOG.warn("Could not renew the token for Azure, which expires at {}", held.getExpiresAt(), e);
            return held;
        }
    }

    private AccessToken fetch(Instant now, Reason ifItFails) {
        lastAsked = now;
        try {
            if (credential == null) {
                credential = source.get();
            }
            return credential.getTokenSync(new TokenRequestContext().addScopes(SCOPE));
        } catch (RuntimeException e) {
            throw new RequestFailure(
                    ifItFails,
                    "signing in to Azure failed. Check the credentials, or give storage.account_key or"
                            + " storage.sas_token. " + e.getMessage(),
                    e);
        }
    }

    /** Without instance discovery, the SDK asks no host but the authority. */
    private static TokenCredential sdkCredential(EntraIdentity identity, HttpClient http) {
        if (identity instanceof ClientSecret given) {
            return new ClientSecretCredentialBuilder()
                    .authorityHost(given.authority())
                    .tenantId(given.tenant())
                    .clientId(given.client())
                    .clientSecret(given.secret().text())
                    .disableInstanceDiscovery()
                    .httpClient(http)
                    .executorService(new OnTheCaller())
                    .build();
        }
        if (identity instanceof FederatedToken given) {
            return new WorkloadIdentityCredentialBuilder()
                    .authorityHost(given.authority())
                    .tenantId(given.tenant())
                    .clientId(given.client())
                    .tokenFilePath(given.file())
                    .disableInstanceDiscovery()
                    .httpClient(http)
                    .executorService(new OnTheCaller())
                    .build();
        }
        CredentialChain chain = (CredentialChain) identity;
        return new DefaultAzureCredentialBuilder()
                .authorityHost(chain.authority())
                .tenantId(chain.tenant())
                .managedIdentityClientId(chain.client())
                .disableInstanceDiscovery()
                .httpClient(http)
                .executorService(new OnTheCaller())
                .build();
    }

    /** The SDK's own executor is static and has a shutdown hook, so it would keep a finished job's classes. */
    private static final class OnTheCaller extends AbstractExecutorService {
        @Override
        public void execute(Runnable task) {
            task.run();
        }

        @Override
        public void shutdown() {}

        @Override
        public List<Runnable> shutdownNow() {
            return List.of();
        }

        @Override
        public boolean isShutdown() {
            return false;
        }

        @Override
        public boolean isTerminated() {
            return false;
        }

        @Override
        public boolean awaitTermination(long timeout, TimeUnit unit) {
            return false;
        }
    }
}
