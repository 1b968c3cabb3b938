package io.flinklance.azure.internal;

import io.flinklance.internal.store.remote.EarlyLoading;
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
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.config.TlsConfig;
import org.apache.hc.client5.http.impl.async.CloseableHttpAsyncClient;
import org.apache.hc.client5.http.impl.async.HttpAsyncClients;
import org.apache.hc.client5.http.impl.nio.PoolingAsyncClientConnectionManager;
import org.apache.hc.client5.http.impl.nio.PoolingAsyncClientConnectionManagerBuilder;
import org.apache.hc.core5.http.message.BasicHttpRequest;
import org.apache.hc.core5.http.nio.command.CommandSupport;
import org.apache.hc.core5.http.nio.support.BasicRequestProducer;
import org.apache.hc.core5.http2.HttpVersionPolicy;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.io.Closer;
import org.apache.hc.core5.reactor.IOReactorConfig;
import org.apache.hc.core5.reactor.ssl.SSLIOSession;
import org.apache.hc.core5.util.TimeValue;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;

/**
 * Makes single HTTP requests over pooled connections. Its sockets do not block, so an upload that stalls ends at the
 * timeout or at an interrupt, and an error that comes before the upload's end is read.
 */
final class AzureHttp implements AutoCloseable {
    static final String THREAD_NAME = "flink-lance-azure";
    private static final int CONNECTIONS = 128;

    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final Map<ReplyReceiver, Future<HttpReply>> underWay = new ConcurrentHashMap<>();
    private final PoolingAsyncClientConnectionManager connections;
    private final CloseableHttpAsyncClient client;
    private volatile boolean closed;

    /**
     * A server that refuses an upload and hangs up can break the connection before its reply is read. So until an upload
     * succeeds again, each waits for the server's consent.
     */
    private volatile boolean uploadsBreak;

    AzureHttp(Duration connectTimeout, Duration timeout) {
        connections = PoolingAsyncClientConnectionManagerBuilder.create()
                .useSystemProperties()
                .setMaxConnTotal(CONNECTIONS)
                .setMaxConnPerRoute(CONNECTIONS)
                .setDefaultConnectionConfig(ConnectionConfig.custom()
                        .setConnectTimeout(Timeout.of(connectTimeout))
                        .setSocketTimeout(Timeout.of(timeout))
                        .build())
                .setDefaultTlsConfig(TlsConfig.custom()
                        .setVersionPolicy(HttpVersionPolicy.FORCE_HTTP_1)
                        .setHandshakeTimeout(Timeout.of(timeout))
                        .build())
                .build();
        client = HttpAsyncClients.custom()
                .useSystemProperties()
                .setConnectionManager(connections)
                .setDefaultRequestConfig(RequestConfig.custom()
                        .setResponseTimeout(Timeout.of(timeout))
                        // Azure's load balancers forget an idle connection without a word.
                        .setConnectionKeepAlive(TimeValue.ofSeconds(60))
                        .setAuthenticationEnabled(false)
                        .setProtocolUpgradeEnabled(false)
                        .build())
                .setIOReactorConfig(IOReactorConfig.custom()
                        .setIoThreadCount(Math.min(4, Runtime.getRuntime().availableProcessors()))
                        .setSoTimeout(Timeout.of(timeout))
                        .setSelectInterval(TimeValue.ofMilliseconds(250))
                        .build())
                .setThreadFactory(this::newThread)
                .disableAutomaticRetries()
                .disableRedirectHandling()
                .disableContentCompression()
                .disableCookieManagement()
                .build();
        EarlyLoading.of(CloseMode.class, Closer.class, CommandSupport.class, SSLIOSession.class, TimeValue.class);
        client.start();
    }

    /**
     * Returns the reply whatever its status. Neither buffer is touched after this method has ended.
     *
     * @param target takes the body of a successful reply
     */
    HttpReply send(
            String method,
            URI uri,
            Map<String, String> headers,
            @Nullable ByteBuffer body,
            @Nullable ByteBuffer target) {
        if (Thread.currentThread().isInterrupted()) {
            throw interrupted();
        }
        BasicHttpRequest request = new BasicHttpRequest(method, uri);
        headers.forEach(request::setHeader);
        request.removeHeaders("Content-Length");
        if (body != null && body.hasRemaining() && uploadsBreak) {
            request.setHeader("Expect", "100-continue");
        }
        BodySender sender = body == null ? null : new BodySender(body);
        ReplyReceiver receiver = new ReplyReceiver(target);
        Future<HttpReply> reply = client.execute(new BasicRequestProducer(request, sender), receiver, null);
        underWay.put(receiver, reply);
        try {
            if (closed) {
                reply.cancel(true);
            }
            HttpReply whole = reply.get();
            if (body != null && whole.succeeded()) {
                uploadsBreak = false;
            }
            return whole;
        } catch (InterruptedException e) {
            reply.cancel(true);
            Thread.currentThread().interrupt();
            throw interrupted();
        } catch (CancellationException e) {
            throw new RequestFailure(closed ? Reason.REFUSED : Reason.PASSING, "the connection was closed", e);
        } catch (ExecutionException e) {
            if (body != null) {
                uploadsBreak = true;
            }
            throw explain(e.getCause() == null ? e : e.getCause(), uri.getHost(), receiver.hasBegun());
        } finally {
            underWay.remove(receiver);
            receiver.abandon();
            if (sender != null) {
                sender.abandon();
            }
        }
    }

    static RequestFailure interrupted() {
        return new RequestFailure(Reason.REFUSED, "the thread was interrupted", new InterruptedException());
    }

    static RequestFailure explain(Throwable trouble, String host, boolean replyBegun) {
        if (trouble instanceof RequestFailure failure) {
            return failure;
        }
        if (trouble instanceof UnknownHostException) {
            return new RequestFailure(
                    Reason.UNREACHABLE,
                    "there is no host " + host + ", so the account may not exist. Check storage.account_name and"
                            + " storage.endpoint.",
                    trouble);
        }
        if (trouble instanceof SSLPeerUnverifiedException || trouble.getCause() instanceof CertificateException) {
            return new RequestFailure(
                    Reason.REFUSED, "Java does not trust the certificate of " + host + ". " + trouble, trouble);
        }
        return new RequestFailure(
                replyBegun ? Reason.PASSING : Reason.UNREACHABLE,
                trouble instanceof SocketTimeoutException
                        ? "no byte moved within storage.timeout (" + trouble.getMessage() + ")"
                        : (replyBegun ? "the reply is incomplete: " : "no reply came: ") + trouble,
                trouble);
    }

    @Override
    public void close() {
        closed = true;
        underWay.values().forEach(reply -> reply.cancel(true));
        // Closing often follows an interrupt, under which nothing would wait for the threads.
        boolean interrupted = Thread.interrupted();
        try {
            // A client that is closed at once logs errors. One without connections ends gracefully just as soon.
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

    private Thread newThread(Runnable task) {
        Thread thread = new Thread(null, task, THREAD_NAME, 0, false);
        thread.setDaemon(true);
        // Jobs share a client, so it must keep neither the loader nor the locals of the one that started it.
        thread.setContextClassLoader(AzureHttp.class.getClassLoader());
        threads.add(thread);
        return thread;
    }
}
