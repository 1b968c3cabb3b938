package io.flinklance.cli.internal.script;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.util.Objects;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/** Turns the bytes of a script, as editors save them, into text with plain line feeds. */
final class ScriptText {
    private ScriptText() {}

    static String decode(byte[] bytes) throws IOException {
        BOMInputStream in = BOMInputStream.builder()
                .setByteArray(bytes)
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get();
        Charset charset = Charset.forName(Objects.requireNonNullElse(in.getBOMCharsetName(), "UTF-8"));
        CharBuffer decoded = CharBuffer.allocate(bytes.length);
        boolean malformed = charset.newDecoder()
                .decode(ByteBuffer.wrap(in.readAllBytes()), decoded, true)
                .isError();
        String text = decoded.flip().toString().replaceAll("\r+\n|\r", "\n");
        int stop = text.indexOf('\0');
        if (malformed || stop >= 0) {
            long lineFeeds = text.chars()
                    .limit(stop >= 0 ? stop : text.length())
                    .filter(c -> c == '\n')
                    .count();
            throw new ScriptException(
                    (int) lineFeeds + 1, "this is not " + charset + " text. Save the script as UTF-8.");
        }
        return text;
    }
}
