package io.flinklance.benchmarks.proxy;

import io.flinklance.benchmarks.proxy.HttpInput.Head;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Passes HTTP/1.1 between ports of the loopback address, and holds back the start of each final reply. So a request takes
 * the delay once, whatever its size. Connecting, {@code 100 Continue} and bandwidth cost nothing extra.
 */
public final class DelayingProxy implements AutoCloseable {
    private static final int BACKLOG = 1024;

    private final ServerSocket listener;
    private final int serverPort;
    private final Runnable delay;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private volatile Recording recording = new Recording();

    public DelayingProxy(int serverPort, Duration delay) {
        this(serverPort, () -> sleep(delay));
    }

    DelayingProxy(int serverPort, Runnable delay) {
        this.serverPort = serverPort;
        this.delay = delay;
        try {
            this.listener = new ServerSocket(0, BACKLOG, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        spawn(this::accept, this::close);
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Forgets the requests so far, those that are under way included. */
    public void reset() {
        recording = new Recording();
    }

    public Traffic traffic() {
        return recording.traffic();
    }

    private void accept() throws IOException {
        while (true) {
            Socket client = listener.accept();
            sockets.add(client);
            Connection connection = new Connection(client);
            spawn(connection::passRequests, connection::directionEnded);
        }
    }

    /** Each direction has a thread, so that a reply before the end of its request, and a close, pass as they come. */
    private final class Connection {
        private final Socket client;
        private final Socket server = new Socket();
        private final Queue<Recording.Entry> unanswered = new ConcurrentLinkedQueue<>();
        private final AtomicInteger directions = new AtomicInteger(1);

        Connection(Socket client) {
            this.client = client;
        }

        void passRequests() throws IOException {
            sockets.add(server);
            server.connect(new InetSocketAddress(listener.getInetAddress(), serverPort));
            server.setTcpNoDelay(true);
            client.setTcpNoDelay(true);
            directions.incrementAndGet();
            spawn(this::passReplies, this::directionEnded);
            HttpInput in = new HttpInput(client.getInputStream());
            try {
                for (Head head = in.readHead(); head != null; head = in.readHead()) {
                    Recording.Entry entry = recording.add(head);
                    unanswered.add(entry);
                    head.writeTo(server.getOutputStream());
                    if (head.declaresBody()) {
                        in.copyBody(head, server.getOutputStream(), entry.sent::addAndGet);
                    }
                }
            } catch (IOException serverStoppedReading) {
                // Closing with unread bytes would reset the connection, and the client could lose an early reply.
                client.getInputStream().transferTo(OutputStream.nullOutputStream());
            } finally {
                server.shutdownOutput();
            }
        }

        void passReplies() throws IOException {
            HttpInput in = new HttpInput(server.getInputStream());
            OutputStream out = client.getOutputStream();
            try {
                for (Head head = in.readHead(); head != null; head = in.readHead()) {
                    int status = Integer.parseInt(head.word(1));
                    Recording.Entry entry = status < 200 ? null : unanswered.poll();
                    if (entry == null) {
                        head.writeTo(out);
                        continue;
                    }
                    entry.serverNanos = System.nanoTime() - entry.startNanos;
                    delay.run();
                    entry.answered(status);
                    head.writeTo(out);
                    if (!entry.request.word(0).equals("HEAD") && status != 204 && status != 304) {
                        in.copyBody(head, out, entry.received::addAndGet);
                    }
                }
            } catch (IOException clientStoppedReading) {
                server.close();
            } finally {
                client.shutdownOutput();
            }
        }

        void directionEnded() {
            if (directions.decrementAndGet() == 0) {
                List.of(client, server).forEach(DelayingProxy::closeOrThrow);
                sockets.removeAll(List.of(client, server));
            }
        }
    }

    private static final class Recording {
        private final long beganNanos = System.nanoTime();
        private final List<Entry> entries = new ArrayList<>();
        private final AtomicInteger answeredRoundTrips = new AtomicInteger();

        final class Entry {
            final Head request;
            final long startNanos = System.nanoTime();
            final int roundTrip = answeredRoundTrips.get() + 1;
            final AtomicLong sent = new AtomicLong();
            final AtomicLong received = new AtomicLong();
            volatile long serverNanos;
            volatile int status;

            Entry(Head request) {
                this.request = request;
            }

            void answered(int replyStatus) {
                status = replyStatus;
                answeredRoundTrips.accumulateAndGet(roundTrip, Math::max);
            }
        }

        synchronized Entry add(Head request) {
            Entry entry = new Entry(request);
            entries.add(entry);
            return entry;
        }

        synchronized Traffic traffic() {
            return new Traffic(entries.stream()
                    .map(entry -> new Traffic.Exchange(
                            entry.request.word(0),
                            entry.request.word(1),
                            entry.request.headers().getOrDefault("range", ""),
                            entry.roundTrip,
                            (double) (entry.startNanos - beganNanos) / 1e6,
                            entry.status,
                            (double) entry.serverNanos / 1e6,
                            entry.sent.get(),
                            entry.received.get()))
                    .toList());
        }
    }

    private interface SocketWork {
        void run() throws IOException;
    }

    private static void spawn(SocketWork work, Runnable atEnd) {
        Thread thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } catch (IOException e) {
                        // One side has gone, which the other learns when its socket is closed.
                    } finally {
                        atEnd.run();
                    }
                },
                "delaying-proxy");
        thread.setDaemon(true);
        thread.start();
    }

    private static void sleep(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static void closeOrThrow(Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        closeOrThrow(listener);
        sockets.forEach(DelayingProxy::closeOrThrow);
    }
}
