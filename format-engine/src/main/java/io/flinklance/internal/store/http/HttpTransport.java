package io.flinklance.internal.store.http;

import io.flinklance.internal.store.remote.RequestFailure;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.apache.hc.client5.http.ConnectTimeoutException;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.config.TlsConfig;
import org.apache.hc.client5.http.impl.async.CloseableHttpAsyncClient;
import org.apache.hc.client5.http.impl.async.HttpAsyncClients;
import org.apache.hc.client5.http.impl.nio.PoolingAsyncClientConnectionManager;
import org.apache.hc.client5.http.ssl.DefaultClientTlsStrategy;
import org.apache.hc.client5.http.ssl.DefaultHostnameVerifier;
import org.apache.hc.client5.http.ssl.HostnameVerificationPolicy;
import org.apache.hc.client5.http.ssl.HttpsSupport;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.message.BasicHttpRequest;
import org.apache.hc.core5.http.nio.command.CommandSupport;
import org.apache.hc.core5.http.nio.ssl.TlsStrategy;
import org.apache.hc.core5.http.nio.support.BasicRequestProducer;
import org.apache.hc.core5.http2.HttpVersionPolicy;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.io.Closer;
import org.apache.hc.core5.reactor.IOReactorConfig;
import org.apache.hc.core5.reactor.ssl.SSLBufferMode;
import org.apache.hc.core5.reactor.ssl.SSLIOSession;
import org.apache.hc.core5.ssl.SSLContexts;
import org.apache.hc.core5.util.TimeValue;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;

/**
 * Makes single HTTP requests over the pooled connections of Apache's non-blocking client. A write to a blocking socket,
 * as the SDKs' synchronous clients make it, obeys neither a timeout nor an interrupt, and cannot see a reply that comes
 * early. The JDK's client cannot be closed on Java 17.
 */
public final class HttpTransport implements AutoCloseable {
    /** This leaves room for every thread of the shared pool, and for the callers beside them. */
    private static final int MAX_CONNECTIONS = 512;

    private static final int MAX_THREADS = 8;
    private static final int BUFFER_BYTES = 32 << 10;

    /** Load balancers forget an idle connection without a word. */
    private static final TimeValue IDLE_TIME = TimeValue.ofSeconds(30);

    private final ProxyRoutes routes = new ProxyRoutes();
    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final Set<ReplyReceiver> underWay = ConcurrentHashMap.newKeySet();
    private final PoolingAsyncClientConnectionManager connections;
    private final CloseableHttpAsyncClient client;
    private @Nullable TlsStrategy tls;
    private volatile boolean closed;

    /**
     * A server that refuses an upload and hangs up can break the connection before its reply is read. So until an upload
     * succeeds again, each waits for the server's consent, which costs a round trip.
     */
    private volatile boolean uploadsBreak;

    /**
     * @param endpoint decides on a SOCKS proxy, which then serves all requests
     * @param timeout the longest time in which no byte moves
     */
    public HttpTransport(String threadName, URI endpoint, Duration connectTimeout, Duration timeout) {
        connections = new PoolingAsyncClientConnectionManager(scheme -> "https".equals(scheme) ? tls() : null);
        connections.setMaxTotal(MAX_CONNECTIONS);
        connections.setDefaultMaxPerRoute(MAX_CONNECTIONS);
        connections.setDefaultConnectionConfig(ConnectionConfig.custom()
                .setConnectTimeout(Timeout.of(connectTimeout))
                .setSocketTimeout(Timeout.of(timeout))
                .build());
        connections.setDefaultTlsConfig(TlsConfig.custom()
                .setVersionPolicy(HttpVersionPolicy.FORCE_HTTP_1)
                .setHandshakeTimeout(Timeout.of(timeout))
                .build());
        long shortest = Math.min(timeout.toMillis(), connectTimeout.toMillis());
        client = HttpAsyncClients.custom()
                .setConnectionManager(connections)
                .setIOReactorConfig(IOReactorConfig.custom()
                        .setIoThreadCount(Math.min(Runtime.getRuntime().availableProcessors(), MAX_THREADS))
                        .setSelectInterval(TimeValue.ofMilliseconds(Math.max(10, Math.min(shortest / 4, 1000))))
                        .setSoTimeout(Timeout.of(timeout))
                        .setSocksProxyAddress(ProxyRoutes.socksAddress(endpoint))
                        .build())
                .setHttp1Config(Http1Config.custom().setBufferSize(BUFFER_BYTES).build())
                .setDefaultRequestConfig(RequestConfig.custom()
                        .setResponseTimeout(Timeout.of(timeout))
                        .setConnectionKeepAlive(IDLE_TIME)
                        // Only a proxy's challenge is answered.
                        .setTargetPreferredAuthSchemes(List.of())
                        .setProtocolUpgradeEnabled(false)
                        .build())
                .setRoutePlanner(routes)
                .setDefaultCredentialsProvider(routes.credentials())
                .setThreadFactory(work -> newThread(work, threadName))
                .setDefaultCookieSpecRegistry(name -> null)
                .disableCookieManagement()
                .disableAutomaticRetries()
                .disableRedirectHandling()
                .disableContentCompression()
                .disableConnectionState()
                .disableAuthCaching()
                .build();
        EarlyLoading.of(CloseMode.class, Closer.class, CommandSupport.class, SSLIOSession.class, TimeValue.class);
        EarlyLoading.of(RequestFailure.class, Reason.class);
        client.start();
    }

    /**
     * Returns the whole reply whatever its status, or throws a {@link RequestFailure}. Neither buffer is touched after
     * this method has ended.
     *
     * @param target takes the body of a successful reply, which must fit
     */
    public HttpReply send(
            String method,
            URI uri,
            Map<String, String> headers,
            @Nullable ByteBuffer body,
            @Nullable ByteBuffer target) {
        if (Thread.currentThread().isInterrupted()) {
            throw RequestFailure.interrupted();
        }
        HttpHost host = HttpHost.create(uri);
        HttpRequest request = request(method, host, uri, headers);
        BodySender sender = body == null || !body.hasRemaining() ? null : new BodySender(body);
        if (sender != null && uploadsBreak) {
            request.addHeader("Expect", "100-continue");
        }
        ReplyReceiver receiver = new ReplyReceiver(target, () -> sender == null || sender.hasEnded());
        Future<HttpReply> exchange = null;
        underWay.add(receiver);
        try {
            if (closed) {
                throw closedFailure();
            }
            exchange = client.execute(new BasicRequestProducer(request, sender), receiver, receiver);
            HttpReply reply = receiver.await();
            if (sender != null && reply.succeeded()) {
                uploadsBreak = false;
            }
            return reply;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw RequestFailure.interrupted();
        } catch (ExecutionException e) {
            if (sender != null) {
                uploadsBreak = true;
            }
            throw closed
                    ? closedFailure()
                    : explain(e.getCause() == null ? e : e.getCause(), host.getHostName(), receiver.hasBegun());
        } finally {
            underWay.remove(receiver);
            receiver.abandon();
            if (sender != null) {
                sender.abandon();
            }
            if (exchange != null && !exchange.isDone()) {
                exchange.cancel(true);
            }
        }
    }

    /** Says what the trouble of a request to a host means to the store, and to its user. */
    public static RequestFailure explain(Throwable trouble, String host, boolean replyBegun) {
        if (trouble instanceof RequestFailure failure) {
            return failure;
        }
        if (trouble instanceof UnknownHostException) {
            return new RequestFailure(Reason.UNREACHABLE, "there is no host " + host, trouble);
        }
        if (trouble instanceof SSLPeerUnverifiedException || trouble.getCause() instanceof CertificateException) {
            return new RequestFailure(
                    Reason.REFUSED,
                    "Java does not trust the certificate of " + host + ". Check storage.endpoint, or add the"
                            + " certificate to Java's trust store. " + trouble,
                    trouble);
        }
        String what;
        if (trouble instanceof ConnectTimeoutException) {
            what = "no connection to " + host + " was made within storage.connect_timeout";
        } else if (trouble instanceof SocketTimeoutException) {
            what = "no byte moved within storage.timeout";
        } else {
            what = (replyBegun ? "the reply is incomplete: " : "no reply came: ")
                    + (trouble.getMessage() == null ? trouble : trouble.getMessage());
        }
        return new RequestFailure(replyBegun ? Reason.PASSING : Reason.UNREACHABLE, what, trouble);
    }

    /**
     * Fails the requests under way, and waits for the threads to end. Closing the client at once would pull its
     * selectors from under them, and they would log errors. Without connections they end by themselves.
     */
    @Override
    public void close() {
        closed = true;
        underWay.forEach(receiver -> receiver.failed(closedFailure()));
        // Closing often follows an interrupt, under which nothing would wait for the threads.
        boolean interrupted = Thread.interrupted();
        try {
            connections.close(CloseMode.IMMEDIATE);
            client.close(CloseMode.GRACEFUL);
            for (Thread thread : threads) {
                thread.join(5_000);
            }
        } catch (InterruptedException e) {
            interrupted = true;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static RequestFailure closedFailure() {
        return new RequestFailure(Reason.REFUSED, "the store has been closed", null);
    }

    private HttpRequest request(String method, HttpHost host, URI uri, Map<String, String> headers) {
        String path = (uri.getRawPath().isEmpty() ? "/" : uri.getRawPath())
                + (uri.getRawQuery() == null ? "" : "?" + uri.getRawQuery());
        HttpRequest request = new BasicHttpRequest(method, host, path);
        headers.forEach((name, value) -> {
            if (!name.equalsIgnoreCase("Content-Length") && !name.equalsIgnoreCase("Expect")) {
                request.addHeader(name, value);
            }
        });
        routes.authorize(host, request);
        return request;
    }

    /** Loading the trusted certificates is slow, so it waits for a connection that needs them. */
    private synchronized TlsStrategy tls() {
        if (tls == null) {
            tls = new DefaultClientTlsStrategy(
                    SSLContexts.createSystemDefault(),
                    HttpsSupport.getSystemProtocols(),
                    HttpsSupport.getSystemCipherSuits(),
                    SSLBufferMode.STATIC,
                    HostnameVerificationPolicy.BOTH,
                    new DefaultHostnameVerifier());
        }
        return tls;
    }

    /** The thread may outlive the job that happens to start it, so it keeps neither that job's loader nor its locals. */
    private Thread newThread(Runnable work, String name) {
        Thread thread = new Thread(null, work, name, 0, false);
        thread.setContextClassLoader(HttpTransport.class.getClassLoader());
        thread.setDaemon(true);
        threads.add(thread);
        return thread;
    }
}
