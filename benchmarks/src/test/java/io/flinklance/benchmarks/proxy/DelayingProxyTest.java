package io.flinklance.benchmarks.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.flinklance.benchmarks.proxy.Traffic.Exchange;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The test plays both the client and the server, and counts the delays instead of waiting for them. */
class DelayingProxyTest {
    private static final String GET = "GET /a HTTP/1.1\r\n\r\n";
    private static final String EMPTY = "HTTP/1.1 204 No Content\r\n\r\n";
    private static final int PATIENCE_MILLIS = 60_000;

    private final AtomicInteger delays = new AtomicInteger();
    private final List<Socket> sockets = new ArrayList<>();
    private ServerSocket server;
    private DelayingProxy proxy;

    private record Link(Socket client, Socket server) {
        void request(String text) throws IOException {
            pass(text, client, server);
        }

        void reply(String text) throws IOException {
            pass(text, server, client);
        }

        private static void pass(String text, Socket from, Socket to) throws IOException {
            CompletableFuture<Void> written = CompletableFuture.runAsync(() -> write(from, text));
            assertThat(new String(to.getInputStream().readNBytes(text.length()), ISO_8859_1))
                    .isEqualTo(text);
            written.join();
        }
    }

    @BeforeEach
    void start() throws IOException {
        server = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
        proxy = new DelayingProxy(server.getLocalPort(), delays::incrementAndGet);
    }

    @AfterEach
    void stop() throws IOException {
        proxy.close();
        server.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    @Test
    void delaysEachRequestOnceWhateverItsSizeAndFraming() throws IOException {
        String large = "GET / HTTP/1.1\r\n".repeat(1 << 16);
        Link link = connect();
        link.request("PUT /large HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 1048576\r\n\r\n");
        link.reply("HTTP/1.1 100 Continue\r\n\r\n");
        link.request(large);
        assertThat(delays).hasValue(0);
        link.reply("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
        link.request("HEAD /large HTTP/1.1\r\n\r\n");
        link.reply("HTTP/1.1 200 OK\r\nContent-Length: 1048576\r\n\r\n");
        link.request("GET /large HTTP/1.1\r\nRange: bytes=0-\r\n\r\n");
        link.reply("HTTP/1.1 206 Partial Content\r\ncontent-length: 1048576\r\n\r\n" + large);
        link.request("POST /chunks HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3;x=y\r\nabc\r\n0\r\nSum: 1\r\n\r\n");
        link.reply("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\na\r\n0123456789\r\n1\r\n!\r\n0\r\n\r\n");
        link.request("DELETE /large HTTP/1.1\r\n\r\n");
        link.reply(EMPTY);
        link.request(GET);
        link.reply("HTTP/1.1 200 OK\r\n\r\nto the end");

        assertThat(delays).hasValue(6);
        assertThat(proxy.traffic().exchanges())
                .extracting(Exchange::method, Exchange::status, Exchange::sent, Exchange::received)
                .containsExactly(
                        tuple("PUT", 200, 1L << 20, 0L),
                        tuple("HEAD", 200, 0L, 0L),
                        tuple("GET", 206, 0L, 1L << 20),
                        tuple("POST", 200, 3L, 11L),
                        tuple("DELETE", 204, 0L, 0L),
                        tuple("GET", 200, 0L, 10L));
        assertThat(proxy.traffic().trace()).contains("GET /large bytes=0-");
    }

    @Test
    void overlappingRequestsAreOneRoundTrip() throws IOException {
        List<Link> links = List.of(connect(), connect(), connect());
        for (int round = 0; round < 2; round++) {
            for (Link link : links) {
                link.request(GET);
            }
            for (Link link : links) {
                link.reply(EMPTY);
            }
        }
        assertThat(proxy.traffic().requests()).isEqualTo(6);
        assertThat(proxy.traffic().roundTrips()).isEqualTo(2);

        proxy.reset();
        for (Link link : links) {
            link.request(GET);
            link.reply(EMPTY);
        }
        assertThat(proxy.traffic().requests()).isEqualTo(3);
        assertThat(proxy.traffic().roundTrips()).isEqualTo(3);
    }

    @Test
    void passesAReplyBeforeTheEndOfItsRequestAndThenTheClose() throws IOException {
        Link link = connect();
        link.request("PUT /a HTTP/1.1\r\nContent-Length: 100\r\n\r\nthe start");
        link.reply("HTTP/1.1 412 Precondition Failed\r\nContent-Length: 2\r\n\r\nno");
        link.server().close();

        assertThat(link.client().getInputStream().read()).isEqualTo(-1);
        assertThat(delays).hasValue(1);
    }

    private Link connect() throws IOException {
        Link link = new Link(new Socket(InetAddress.getLoopbackAddress(), proxy.port()), server.accept());
        for (Socket socket : List.of(link.client(), link.server())) {
            socket.setSoTimeout(PATIENCE_MILLIS);
            sockets.add(socket);
        }
        return link;
    }

    private static void write(Socket socket, String text) {
        try {
            socket.getOutputStream().write(text.getBytes(ISO_8859_1));
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
