package io.flinklance.benchmarks.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Finds where the HTTP/1.1 messages of one direction of a connection begin and end, and changes no byte of them. */
final class HttpInput {
    private final InputStream in;
    private final byte[] buffer = new byte[128 << 10];
    private int position;
    private int limit;

    /**
     * The start line and the headers of a message.
     *
     * @param headers by their names in lower case
     */
    record Head(String text, String startLine, Map<String, String> headers) {
        String word(int index) {
            return startLine.split(" ", 3)[index];
        }

        boolean isChunked() {
            return headers.containsKey("transfer-encoding");
        }

        boolean declaresBody() {
            return isChunked() || headers.containsKey("content-length");
        }

        void writeTo(OutputStream out) throws IOException {
            out.write(text.getBytes(ISO_8859_1));
        }
    }

    HttpInput(InputStream in) {
        this.in = in;
    }

    /** Returns null if the connection has ended between two messages. */
    @Nullable
    Head readHead() throws IOException {
        if (!fill()) {
            return null;
        }
        String startLine = readLine();
        StringBuilder text = new StringBuilder(startLine);
        Map<String, String> headers = new HashMap<>();
        String line = readLine();
        for (; !line.isBlank(); line = readLine()) {
            int colon = line.indexOf(':');
            headers.put(
                    line.substring(0, colon).toLowerCase(Locale.ROOT),
                    line.substring(colon + 1).strip());
            text.append(line);
        }
        return new Head(text.append(line).toString(), startLine.strip(), headers);
    }

    /** Copies the body that the head declares, or else all that is left. Each run of bytes is counted before it goes. */
    void copyBody(Head head, OutputStream out, LongConsumer count) throws IOException {
        String length = head.headers().get("content-length");
        if (head.isChunked()) {
            for (long size = copyChunkSize(out); size > 0; size = copyChunkSize(out)) {
                copy(size, out, count);
                copyLine(out);
            }
            String trailer;
            do {
                trailer = copyLine(out);
            } while (!trailer.isBlank());
        } else if (length != null) {
            copy(Long.parseLong(length), out, count);
        } else {
            while (fill()) {
                copy(limit - position, out, count);
            }
        }
    }

    private long copyChunkSize(OutputStream out) throws IOException {
        return Long.parseLong(copyLine(out).split(";", 2)[0].strip(), 16);
    }

    private String copyLine(OutputStream out) throws IOException {
        String line = readLine();
        out.write(line.getBytes(ISO_8859_1));
        return line;
    }

    private void copy(long length, OutputStream out, LongConsumer count) throws IOException {
        for (long left = length; left > 0; ) {
            requireMore();
            int run = (int) Math.min(left, limit - position);
            count.accept(run);
            out.write(buffer, position, run);
            position += run;
            left -= run;
        }
    }

    /** Returns the line with its ending. */
    private String readLine() throws IOException {
        StringBuilder line = new StringBuilder();
        char last;
        do {
            requireMore();
            last = (char) (buffer[position++] & 0xff);
            line.append(last);
        } while (last != '\n');
        return line.toString();
    }

    private void requireMore() throws IOException {
        if (!fill()) {
            throw new EOFException("The connection ended within a message");
        }
    }

    private boolean fill() throws IOException {
        if (position == limit) {
            position = 0;
            limit = Math.max(0, in.read(buffer));
        }
        return position < limit;
    }
}
