package io.flinklance.azure.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.remote.RemoteSettings;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;

/** A {@link HierarchicalAccount} on loopback, whose next replies a test can replace, down to their bytes. */
public final class MockServer implements AutoCloseable {
    static final String KEY = "a2V5LW9mLXRoZS1tb2Nr";

    final HierarchicalAccount account = new HierarchicalAccount();
    final List<Call> calls = new CopyOnWriteArrayList<>();
    final List<Socket> connections = new CopyOnWriteArrayList<>();
    private final Queue<Script> scripts = new ConcurrentLinkedQueue<>();
    private final CountDownLatch closed = new CountDownLatch(1);
    private final ServerSocket listener;

    /** Deals with one request in the account's place. */
    public interface Script {
        void answer(Call call) throws IOException, InterruptedException;
    }

    /** A reply, with its Content-Length unless the headers have one. */
    record Answer(int status, Map<String, String> headers, byte[] body) {
        static Answer error(int status, String code) {
            return new Answer(status, Map.of("x-ms-error-code", code), new byte[0]);
        }
    }

    /** A request whose body is still to be read. */
    public static final class Call {
        final String method;
        final URI uri;
        final Map<String, String> query = new HashMap<>();
        final Map<String, String> headers = new HashMap<>();
        private final Socket socket;
        private final InputStream in;

        private Call(Socket socket, InputStream in) throws IOException {
            this.socket = socket;
            this.in = in;
            String[] start = line().split(" ");
            method = start[0];
            uri = URI.create(start[1]);
            for (String field : uri.getRawQuery() == null
                    ? new String[0]
                    : uri.getRawQuery().split("&")) {
                query.put(field.split("=")[0], URLDecoder.decode(field.split("=", 2)[1], UTF_8));
            }
            for (String line = line(); !line.isEmpty(); line = line()) {
                headers.put(line.split(":")[0].toLowerCase(Locale.ROOT), line.split(":", 2)[1].strip());
            }
        }

        private String line() throws IOException {
            StringBuilder line = new StringBuilder();
            for (int next = in.read(); next != '\n'; next = in.read()) {
                if (next < 0) {
                    throw new EOFException();
                }
                line.append((char) next);
            }
            return line.toString().strip();
        }

        byte[] body() throws IOException {
            if (headers.containsKey("expect")) {
                write("HTTP/1.1 100 Continue\r\n\r\n");
            }
            int length = Integer.parseInt(headers.getOrDefault("content-length", "0"));
            byte[] body = in.readNBytes(length);
            if (body.length < length) {
                throw new EOFException();
            }
            return body;
        }

        public void fail(int status, String code) throws IOException {
            body();
            send(Answer.error(status, code));
        }

        void send(Answer answer) throws IOException {
            Map<String, String> fields = new HashMap<>(answer.headers());
            fields.putIfAbsent("Content-Length", Integer.toString(answer.body().length));
            StringBuilder head = new StringBuilder("HTTP/1.1 " + answer.status() + " Mock\r\n");
            fields.forEach((name, value) -> head.append(name + ": " + value + "\r\n"));
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            bytes.write((head + "\r\n").getBytes(ISO_8859_1));
            bytes.write(method.equals("HEAD") ? new byte[0] : answer.body());
            bytes.writeTo(socket.getOutputStream());
        }

        void write(String raw) throws IOException {
            socket.getOutputStream().write(raw.getBytes(ISO_8859_1));
        }

        void hangUp(String lastWords) throws IOException {
            write(lastWords);
            socket.close();
        }
    }

    public MockServer() {
        try {
            listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        inBackground(() -> {
            while (true) {
                Socket socket = listener.accept();
                socket.setTcpNoDelay(true);
                connections.add(socket);
                inBackground(() -> serve(socket));
            }
        });
    }

    /** Has the script deal with the next request that no earlier script takes. */
    public void next(Script script) {
        scripts.add(script);
    }

    /** Reads and writes nothing more, but keeps the connection. */
    void stall() throws InterruptedException {
        closed.await();
    }

    String address() {
        return "http://127.0.0.1:" + listener.getLocalPort();
    }

    /** Options with a static key, and with the given names and values in turn. */
    Map<String, String> options(String... more) {
        Map<String, String> options = new HashMap<>(
                Map.of("endpoint", address(), "allow_http", "true", "account_name", "mock", "account_key", KEY));
        for (int i = 0; i < more.length; i += 2) {
            options.put(more[i], more[i + 1]);
        }
        return options;
    }

    public RemoteSettings settings() {
        return AzureSettings.of(options(), Map.of());
    }

    ObjectStore open(String... moreOptions) {
        return ObjectStores.open("az://lake/t", options(moreOptions));
    }

    private void serve(Socket socket) throws IOException, InterruptedException {
        InputStream in = new BufferedInputStream(socket.getInputStream());
        while (true) {
            Call call = new Call(socket, in);
            calls.add(call);
            Script script = scripts.poll();
            if (script == null) {
                call.send(account.answer(call, call.body()));
            } else {
                script.answer(call);
            }
        }
    }

    private interface Work {
        void run() throws IOException, InterruptedException;
    }

    private static void inBackground(Work work) {
        Thread thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } catch (IOException | InterruptedException e) {
                        // Each of these threads runs until its socket is closed.
                    }
                },
                "mock-server");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() throws IOException {
        closed.countDown();
        listener.close();
        for (Socket socket : connections) {
            socket.close();
        }
    }
}
