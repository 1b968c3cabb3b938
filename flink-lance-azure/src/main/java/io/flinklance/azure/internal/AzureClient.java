package io.flinklance.azure.internal;

import com.azure.core.util.DateTimeRfc1123;
import com.azure.storage.common.StorageSharedKeyCredential;
import io.flinklance.azure.internal.AzureCredential.AccountKey;
import io.flinklance.azure.internal.AzureCredential.BearerToken;
import io.flinklance.azure.internal.AzureCredential.EntraIdentity;
import io.flinklance.azure.internal.AzureCredential.SharedAccessSignature;
import io.flinklance.internal.store.http.HttpReply;
import io.flinklance.internal.store.http.HttpTransport;
import io.flinklance.internal.store.remote.Bucket;
import io.flinklance.internal.store.remote.RemoteClient;
import io.flinklance.internal.store.remote.RequestFailure;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Signs and sends the requests to one account, and says what a refusal means. */
final class AzureClient implements RemoteClient {
    static final String THREAD_NAME = "flink-lance-azure";
    private static final String SERVICE_VERSION = "2023-11-03";
    private static final Set<String> ABSENT = Set.of("BlobNotFound", "PathNotFound");
    private static final Set<String> EXISTS = Set.of("BlobAlreadyExists", "PathAlreadyExists", "ConditionNotMet");

    private final AzureSettings settings;
    private final HttpTransport http;
    private final @Nullable EntraTokens tokens;

    AzureClient(AzureSettings settings) {
        this.settings = settings;
        http = new HttpTransport(
                THREAD_NAME, URI.create(settings.endpoint()), settings.connectTimeout(), settings.timeout());
        tokens = settings.credential() instanceof EntraIdentity identity
                ? new EntraTokens(identity, new SdkTransport(http))
                : null;
    }

    @Override
    public Bucket bucket(String name) {
        return new BlobContainer(this, name);
    }

    /** Makes one attempt, and returns the reply if it succeeded. */
    HttpReply call(BlobRequest request) {
        return checked(request, send(request));
    }

    /** Makes one attempt, and returns the reply whatever its status. */
    HttpReply send(BlobRequest request) {
        String url = request.url(settings.endpoint());
        Map<String, String> headers = new HashMap<>(request.headers);
        headers.put("x-ms-version", SERVICE_VERSION);
        headers.put("x-ms-date", DateTimeRfc1123.toRfc1123String(OffsetDateTime.now(ZoneOffset.UTC)));
        headers.put("Content-Length", Integer.toString(request.body == null ? 0 : request.body.remaining()));
        if (settings.credential() instanceof SharedAccessSignature signature) {
            url += (url.contains("?") ? "&" : "?") + signature.query().text();
        } else if (settings.credential() instanceof AccountKey key) {
            headers.put("Authorization", sign(key, url, request.method, headers));
        } else if (settings.credential() instanceof BearerToken bearer) {
            headers.put("Authorization", "Bearer " + bearer.token().text());
        } else if (tokens != null) {
            headers.put("Authorization", "Bearer " + tokens.current());
        }
        try {
            return http.send(request.method, URI.create(url), headers, request.body, request.target);
        } catch (RequestFailure failure) {
            throw withAdvice(failure);
        }
    }

    /** Each account has a host of its own. */
    static RequestFailure withAdvice(RequestFailure failure) {
        return failure.getCause() instanceof UnknownHostException unknown
                ? new RequestFailure(
                        failure.reason(),
                        failure.getMessage() + ", so the account that storage.account_name gives may not exist",
                        unknown)
                : failure;
    }

    static String errorCode(HttpReply reply) {
        return reply.header("x-ms-error-code");
    }

    private static String sign(AccountKey key, String url, String method, Map<String, String> headers) {
        try {
            return new StorageSharedKeyCredential(key.account(), key.key().text())
                    .generateAuthorizationHeader(URI.create(url).toURL(), method, headers);
        } catch (MalformedURLException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The body of an error is left out, since Azure quotes signatures in it. */
    HttpReply checked(BlobRequest request, HttpReply reply) {
        if (reply.succeeded()) {
            return reply;
        }
        int status = reply.status();
        String code = errorCode(reply);
        String id = reply.header("x-ms-request-id");
        String answer = "Azure answered " + (status + " " + code).strip() + (id.isEmpty() ? "" : " to request " + id);
        if (status == 404 && ABSENT.contains(code)) {
            throw new RequestFailure(Reason.ABSENT, answer, null);
        }
        if ((status == 409 || status == 412) && EXISTS.contains(code)) {
            throw new RequestFailure(Reason.EXISTS, answer, null);
        }
        if (status == 416) {
            throw new RequestFailure(Reason.OUT_OF_RANGE, answer, null);
        }
        if (status == 408 || status == 429 || (status >= 500 && status != 501)) {
            throw new RequestFailure(Reason.PASSING, answer, null);
        }
        throw new RequestFailure(Reason.REFUSED, advice(request, status, code) + answer + ".", null);
    }

    private String advice(BlobRequest request, int status, String code) {
        if (code.equals("ContainerNotFound")) {
            return "the container '" + request.container + "' does not exist. Create it, or check the path and"
                    + " storage.account_name. ";
        }
        if (code.equals("InvalidResourceName") || code.equals("OutOfRangeInput")) {
            return "Azure does not allow this name. That of a container has 3 to 63 small letters, digits and hyphens. ";
        }
        // A container that is not public is hidden from a request without credentials.
        if (status == 401
                || status == 403
                || code.equals("PublicAccessNotPermitted")
                || (status == 404 && settings.credential() instanceof AzureCredential.Anonymous)) {
            return "access was refused. " + settings.credential().advice() + " ";
        }
        if (status == 404 || status / 100 == 3 || code.equals("InvalidUri") || code.equals("InvalidOperation")) {
            return "the server knows no such account. Check storage.account_name and storage.endpoint, which for an"
                    + " emulator ends with /ACCOUNT. ";
        }
        return "";
    }

    @Override
    public void close() {
        http.close();
    }
}
