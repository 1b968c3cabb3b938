package io.flinklance.internal.store.s3;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.remote.RemoteSettings;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ServerSocketFactory;

/** An S3 server on a loopback socket, whose every byte a test can change. {@link MockBucket} gives the right answers. */
public final class MockS3 implements AutoCloseable {
    /** Handles a request whose body is still unread. Throwing hangs up. */
    public interface Behaviour {
        Reply answer(Call call) throws Exception;
    }

    /** A reply. Its length is sent unless the headers say how it ends. */
    public record Reply(int status, Map<String, String> headers, byte[] body) {
        public static Reply ok(String xml) {
            return new Reply(200, Map.of(), xml.getBytes(UTF_8));
        }

        public static Reply error(int status, String code) {
            String xml = "<Error><Code>" + code + "</Code><Message>The mock says no</Message></Error>";
            return new Reply(status, Map.of(), xml.getBytes(UTF_8));
        }

        public Reply with(String header, String value) {
            Map<String, String> more = new HashMap<>(headers);
            more.put(header, value);
            return new Reply(status, more, body);
        }

        /** Sends only the start of the body, and then hangs up. */
        public Reply cutTo(int bytes, boolean withLength) {
            Reply cut = new Reply(status, headers, Arrays.copyOf(body, bytes)).with("Connection", "close");
            return withLength ? cut.with("Content-Length", String.valueOf(body.length)) : cut;
        }
    }

    /** A request, with its headers' names in lower case. */
    public final class Call {
        public final String method;
        public final URI uri;
        public final Map<String, String> headers = new HashMap<>();
        public final Map<String, String> query = new HashMap<>();
        private final Socket socket;
        private final InputStream in;
        private byte[] body;

        private Call(Socket socket, InputStream in) throws IOException {
            this.socket = socket;
            this.in = in;
            String[] start = line(in).split(" ");
            method = start[0];
            uri = URI.create(method.equals("CONNECT") ? "//" + start[1] + "/" : start[1]);
            for (String line = line(in); !line.isEmpty(); line = line(in)) {
                String[] header = line.split(": ?", 2);
                headers.put(header[0].toLowerCase(Locale.ROOT), header[1]);
            }
            for (String pair : uri.getRawQuery() == null
                    ? new String[0]
                    : uri.getRawQuery().split("&")) {
                String[] parts = pair.split("=", 2);
                query.put(parts[0], parts.length < 2 ? "" : URLDecoder.decode(parts[1], UTF_8));
            }
        }

        /** The object's name in the bucket. */
        public String name() {
            return uri.getPath().replaceFirst("^/[^/]*/?", "");
        }

        /** The method, or a word for the requests that share one. */
        public String kind() {
            return switch (method) {
                case "GET" -> query.containsKey("list-type") ? "LIST" : "GET";
                case "PUT" ->
                    query.containsKey("partNumber") ? "PART" : headers.containsKey("if-none-match") ? "CREATE" : "PUT";
                case "POST" -> query.containsKey("delete") ? "BATCH" : query.containsKey("uploads") ? "START" : "END";
                case "DELETE" -> query.containsKey("uploadId") ? "ABORT" : "DELETE";
                default -> method;
            };
        }

        public boolean is(String kind) {
            return kind().equals(kind);
        }

        public byte[] body() throws IOException {
            if (body == null) {
                if (headers.containsKey("expect")) {
                    socket.getOutputStream().write("HTTP/1.1 100 Continue\r\n\r\n".getBytes(UTF_8));
                }
                body = new byte[length()];
                if (in.readNBytes(body, 0, body.length) < body.length) {
                    throw new EOFException();
                }
            }
            return body;
        }

        /** Does what a good server would. */
        public Reply serve() throws IOException {
            body();
            return bucket.answer(this);
        }

        /** Reads nothing more and never answers. */
        public Reply stall() throws InterruptedException, IOException {
            closed.await();
            throw new EOFException();
        }

        private int length() {
            return Integer.parseInt(headers.getOrDefault("content-length", "0"));
        }
    }

    public final MockBucket bucket = new MockBucket();
    private final ServerSocket server;
    private final Set<Socket> open = ConcurrentHashMap.newKeySet();
    private final AtomicInteger connections = new AtomicInteger();
    private final List<String> kinds = new CopyOnWriteArrayList<>();
    private final CountDownLatch closed = new CountDownLatch(1);
    private volatile Behaviour behaviour = Call::serve;

    public MockS3() {
        this(ServerSocketFactory.getDefault());
    }

    MockS3(ServerSocketFactory sockets) {
        try {
            server = sockets.createServerSocket(0, 512, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        inBackground(() -> {
            while (true) {
                Socket socket = server.accept();
                open.add(socket);
                connections.incrementAndGet();
                inBackground(() -> converse(socket));
            }
        });
    }

    public void behave(Behaviour newBehaviour) {
        behaviour = newBehaviour;
    }

    public int port() {
        return server.getLocalPort();
    }

    /** The options for this server, and more as pairs of name and value. */
    public Map<String, String> options(String... more) {
        Map<String, String> options = new HashMap<>(Map.of(
                "endpoint", "http://127.0.0.1:" + port(),
                "region", "us-east-1",
                "access_key_id", "user",
                "secret_access_key", "secret"));
        for (int i = 0; i < more.length; i += 2) {
            options.put(more[i], more[i + 1]);
        }
        return options;
    }

    public RemoteSettings settings() {
        return new S3Settings(options());
    }

    /** Opens the directory {@code t}. */
    public ObjectStore open(String... moreOptions) {
        return ObjectStores.open("s3://bucket/t", options(moreOptions));
    }

    /** The kinds of the requests since the last call. */
    public List<String> take() {
        List<String> taken = List.copyOf(kinds);
        kinds.clear();
        return taken;
    }

    public int connectionsMade() {
        return connections.get();
    }

    public int connectionsOpen() {
        return open.size();
    }

    @Override
    public void close() throws IOException {
        server.close();
        closed.countDown();
        for (Socket socket : open) {
            socket.close();
        }
    }

    private void converse(Socket socket) throws Exception {
        try (socket) {
            socket.setTcpNoDelay(true);
            InputStream in = new BufferedInputStream(socket.getInputStream());
            boolean goesOn = true;
            while (goesOn) {
                Call call = new Call(socket, in);
                kinds.add(call.kind());
                Reply reply = behaviour.answer(call);
                Map<String, String> headers = new HashMap<>(reply.headers());
                goesOn = !headers.containsKey("Connection") && (call.body != null || call.length() == 0);
                if (!headers.containsKey("Connection") && !headers.containsKey("Transfer-Encoding")) {
                    headers.putIfAbsent("Content-Length", String.valueOf(reply.body().length));
                }
                if (!goesOn) {
                    headers.put("Connection", "close");
                }
                StringBuilder head = new StringBuilder("HTTP/1.1 " + reply.status() + " Status\r\n");
                headers.forEach((name, value) -> head.append(name + ": " + value + "\r\n"));
                socket.getOutputStream().write((head + "\r\n").getBytes(ISO_8859_1));
                socket.getOutputStream().write(call.is("HEAD") ? new byte[0] : reply.body());
            }
        } finally {
            open.remove(socket);
        }
    }

    private static String line(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException();
            }
            line.append((char) next);
        }
        return line.toString().strip();
    }

    private interface Work {
        void run() throws Exception;
    }

    private static void inBackground(Work work) {
        Thread thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } catch (RuntimeException e) {
                        throw e;
                    } catch (Exception hungUp) {
                        // This is how each connection ends, and the server too.
                    }
                },
                "mock-s3");
        thread.setDaemon(true);
        thread.start();
    }
}
