package io.flinklance.azure.internal;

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
import org.apache.hc.client5.http.impl.nio.PoolingAsyncClientConnectionManagerBuilder;
import org.apache.hc.core5.http.message.BasicHttpRequest;
import org.apache.hc.core5.http.nio.support.BasicRequestProducer;
import org.apache.hc.core5.http2.HttpVersionPolicy;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.reactor.IOReactorConfig;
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
    private final Set<Future<HttpReply>> underWay = ConcurrentHashMap.newKeySet();
    private final CloseableHttpAsyncClient client;
    private volatile boolean closed;

    AzureHttp(Duration connectTimeout, Duration timeout) {
        client = HttpAsyncClients.custom()
                .useSystemProperties()
                .setConnectionManager(PoolingAsyncClientConnectionManagerBuilder.create()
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
                        .build())
                .setDefaultRequestConfig(RequestConfig.custom()
                        .setResponseTimeout(Timeout.of(timeout))
                        // Azure's load balancers forget an idle connection without a word.
                        .setConnectionKeepAlive(TimeValue.ofSeconds(60))
                        .setAuthenticationEnabled(false)
                        .setProtocolUpgradeEnabled(false)
                        .build())
                .setIOReactorConfig(IOReactorConfig.custom()
                        .setIoThreadCount(Math.min(4, Runtime.getRuntime().availableProcessors()))
                        .setSelectInterval(TimeValue.ofMilliseconds(250))
                        .build())
                .setThreadFactory(this::newThread)
                .disableAutomaticRetries()
                .disableRedirectHandling()
                .disableContentCompression()
                .disableCookieManagement()
                .build();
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
        BodySender sender = body == null ? null : new BodySender(body);
        ReplyReceiver receiver = new ReplyReceiver(target);
        Future<HttpReply> reply = client.execute(new BasicRequestProducer(request, sender), receiver, null);
        underWay.add(reply);
        try {
            if (closed) {
                reply.cancel(true);
            }
            return reply.get();
        } catch (InterruptedException e) {
            reply.cancel(true);
            Thread.currentThread().interrupt();
            throw interrupted();
        } catch (CancellationException e) {
            throw new RequestFailure(closed ? Reason.REFUSED : Reason.PASSING, "the connection was closed", e);
        } catch (ExecutionException e) {
            throw explain(e.getCause() == null ? e : e.getCause(), uri.getHost(), receiver.hasBegun());
        } finally {
            underWay.remove(reply);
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
        underWay.forEach(reply -> reply.cancel(true));
        // Closing often follows an interrupt, under which nothing would wait for the threads.
        boolean interrupted = Thread.interrupted();
        try {
            client.close(CloseMode.IMMEDIATE);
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
        Thread thread = new Thread(task, THREAD_NAME);
        thread.setDaemon(true);
        // Jobs share a client, so it must not keep the loader of the one that started it.
        thread.setContextClassLoader(AzureHttp.class.getClassLoader());
        threads.add(thread);
        return thread;
    }
}
