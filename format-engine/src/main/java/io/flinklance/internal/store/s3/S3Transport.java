package io.flinklance.internal.store.s3;

import io.flinklance.internal.store.remote.EarlyLoading;
import io.flinklance.internal.store.remote.RequestLimits;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.config.TlsConfig;
import org.apache.hc.client5.http.impl.async.CloseableHttpAsyncClient;
import org.apache.hc.client5.http.impl.async.HttpAsyncClients;
import org.apache.hc.client5.http.impl.nio.PoolingAsyncClientConnectionManager;
import org.apache.hc.client5.http.impl.nio.PoolingAsyncClientConnectionManagerBuilder;
import org.apache.hc.client5.http.ssl.DefaultClientTlsStrategy;
import org.apache.hc.client5.http.ssl.DefaultHostnameVerifier;
import org.apache.hc.client5.http.ssl.HostnameVerificationPolicy;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.message.BasicHttpRequest;
import org.apache.hc.core5.http.nio.command.CommandSupport;
import org.apache.hc.core5.http2.HttpVersionPolicy;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.io.Closer;
import org.apache.hc.core5.reactor.IOReactorConfig;
import org.apache.hc.core5.reactor.ssl.SSLIOSession;
import org.apache.hc.core5.ssl.SSLContexts;
import org.apache.hc.core5.util.TimeValue;
import org.apache.hc.core5.util.Timeout;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.SdkHttpRequest;

/**
 * Carries the SDK's requests over Apache's non-blocking HTTP client. A write to a blocking socket, as the SDK's own
 * synchronous clients make it, obeys neither a timeout nor an interrupt, and cannot see a reply that comes early. The
 * JDK's client cannot be closed on Java 17.
 */
final class S3Transport implements SdkHttpClient {
    static final String THREAD_NAME = "flink-lance-s3";

    /** This leaves room for every thread of the shared pool, and for the callers beside them. */
    private static final int MAX_CONNECTIONS = 512;

    private static final int MAX_THREADS = 8;
    private static final int BUFFER_BYTES = 32 << 10;
    private static final TimeValue IDLE_TIME = TimeValue.ofSeconds(30);
    private static final Set<String> OWN_HEADERS = Set.of("content-length", "expect");

    private final S3Proxy proxy = new S3Proxy();
    private final PoolingAsyncClientConnectionManager connections;
    private final CloseableHttpAsyncClient client;
    private volatile boolean closed;

    /**
     * A server that refuses an upload and hangs up can break the connection before its reply is read. So after a broken
     * upload, the next ones wait for its consent, which costs a round trip.
     */
    private volatile boolean lastUploadBroke;

    S3Transport(RequestLimits limits, URI endpoint) {
        long shortest =
                Math.min(limits.timeout().toMillis(), limits.connectTimeout().toMillis());
        connections = PoolingAsyncClientConnectionManagerBuilder.create()
                .setMaxConnTotal(MAX_CONNECTIONS)
                .setMaxConnPerRoute(MAX_CONNECTIONS)
                .setDefaultConnectionConfig(ConnectionConfig.custom()
                        .setConnectTimeout(Timeout.of(limits.connectTimeout()))
                        .setSocketTimeout(Timeout.of(limits.timeout()))
                        .build())
                .setDefaultTlsConfig(TlsConfig.custom()
                        .setVersionPolicy(HttpVersionPolicy.FORCE_HTTP_1)
                        .setHandshakeTimeout(Timeout.of(limits.timeout()))
                        .build())
                .setTlsStrategy(new DefaultClientTlsStrategy(
                        SSLContexts.createSystemDefault(),
                        HostnameVerificationPolicy.BOTH,
                        new DefaultHostnameVerifier()))
                .build();
        client = HttpAsyncClients.custom()
                .setConnectionManager(connections)
                .setIOReactorConfig(IOReactorConfig.custom()
                        .setIoThreadCount(Math.min(Runtime.getRuntime().availableProcessors(), MAX_THREADS))
                        .setSelectInterval(TimeValue.ofMilliseconds(Math.max(10, Math.min(shortest / 4, 1000))))
                        .setSoTimeout(Timeout.of(limits.timeout()))
                        .setSocksProxyAddress(S3Proxy.socksAddress(endpoint))
                        .build())
                .setHttp1Config(Http1Config.custom().setBufferSize(BUFFER_BYTES).build())
                .setDefaultRequestConfig(RequestConfig.custom()
                        .setConnectionKeepAlive(IDLE_TIME)
                        .setProtocolUpgradeEnabled(false)
                        .build())
                .setRoutePlanner(proxy)
                .setDefaultCredentialsProvider(proxy.credentials())
                .setThreadFactory(S3Transport::newThread)
                .setDefaultCookieSpecRegistry(name -> null)
                .disableCookieManagement()
                .disableAutomaticRetries()
                .disableRedirectHandling()
                .disableContentCompression()
                .disableConnectionState()
                .disableAuthCaching()
                .build();
        EarlyLoading.of(CloseMode.class, Closer.class, CommandSupport.class, SSLIOSession.class, TimeValue.class);
        client.start();
    }

    @Override
    public ExecutableHttpRequest prepareRequest(HttpExecuteRequest prepared) {
        SdkHttpRequest given = prepared.httpRequest();
        URI uri = given.getUri();
        HttpHost target = HttpHost.create(uri);
        String path = (uri.getRawPath().isEmpty() ? "/" : uri.getRawPath())
                + (uri.getRawQuery() == null ? "" : "?" + uri.getRawQuery());
        HttpRequest request = new BasicHttpRequest(given.method().name(), target, path);
        given.forEachHeader((name, values) -> copyHeader(name, values, request));
        proxy.authorize(target, request);
        long length =
                given.firstMatchingHeader("Content-Length").map(Long::valueOf).orElse(0L);
        S3Upload upload = prepared.contentStreamProvider()
                .filter(content -> length > 0)
                .map(content -> new S3Upload(content, length))
                .orElse(null);
        if (upload != null && lastUploadBroke) {
            request.addHeader("Expect", "100-continue");
        }
        return new S3Exchange(this, request, upload);
    }

    CloseableHttpAsyncClient client() {
        return client;
    }

    boolean isClosed() {
        return closed;
    }

    void noteUpload(boolean broke) {
        lastUploadBroke = broke;
    }

    @Override
    public String clientName() {
        return "Apache5Async";
    }

    /**
     * Closing the client at once would pull its selectors from under its threads, which log errors and skip their
     * clean-up. Without connections they have nothing to wait for, and end by themselves.
     */
    @Override
    public void close() {
        closed = true;
        boolean interrupted = Thread.interrupted();
        try {
            connections.close(CloseMode.IMMEDIATE);
            client.close(CloseMode.GRACEFUL);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static void copyHeader(String name, List<String> values, HttpRequest request) {
        if (!OWN_HEADERS.contains(name.toLowerCase(Locale.ROOT))) {
            values.forEach(value -> request.addHeader(name, value));
        }
    }

    /** The thread may outlive the job that happens to start it, so it keeps neither that job's loader nor its locals. */
    private static Thread newThread(Runnable work) {
        Thread thread = new Thread(null, work, THREAD_NAME, 0, false);
        thread.setContextClassLoader(S3Transport.class.getClassLoader());
        thread.setDaemon(true);
        return thread;
    }
}
