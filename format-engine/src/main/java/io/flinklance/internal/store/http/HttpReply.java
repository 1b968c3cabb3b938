package io.flinklance.internal.store.http;

import io.flinklance.internal.store.remote.RequestFailure;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A reply that has arrived to its end.
 *
 * @param headers under names in lower case
 * @param body is empty if it went into the caller's buffer
 */
@SuppressWarnings("ArrayRecordComponent")
public record HttpReply(int status, Map<String, String> headers, byte[] body) {
    private static final Pattern CONTENT_RANGE = Pattern.compile("bytes (\\d{1,18})-(\\d{1,18})/.*");

    public boolean succeeded() {
        return status / 100 == 2;
    }

    /** Returns the empty string for a header that is absent. */
    public String header(String name) {
        return headers.getOrDefault(name, "");
    }

    /** A reply that ends only with its connection looks the same when it is cut short. */
    public boolean hasKnownEnd() {
        return headers.containsKey("content-length")
                || header("transfer-encoding").equalsIgnoreCase("chunked");
    }

    /** Throws unless this successful reply has brought the {@code wanted} bytes from {@code position} on. */
    public void requireRange(long position, int wanted, int received) {
        Matcher range = CONTENT_RANGE.matcher(header("content-range"));
        boolean ranged = range.matches();
        if (ranged ? Long.parseLong(range.group(1)) != position : status != 206 && position > 0) {
            throw ignoresRanges();
        }
        if (received < wanted) {
            boolean objectEnds = ranged ? Long.parseLong(range.group(2)) + 1 < position + wanted : hasKnownEnd();
            throw objectEnds
                    ? new RequestFailure(Reason.OUT_OF_RANGE, "the object ends before the range does", null)
                    : new RequestFailure(
                            Reason.PASSING,
                            "the reply is incomplete: it lacks " + (wanted - received) + " bytes",
                            null);
        }
    }

    static RequestFailure ignoresRanges() {
        return new RequestFailure(Reason.REFUSED, "the server ignores byte ranges", null);
    }
}
