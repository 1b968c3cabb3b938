package io.flinklance.azure.internal;

import java.util.Map;

/**
 * A reply that has arrived to its end.
 *
 * @param headers under names in lower case
 * @param body is empty if it went into the caller's buffer
 */
record HttpReply(int status, Map<String, String> headers, byte[] body) {
    boolean succeeded() {
        return status / 100 == 2;
    }

    /** Returns the empty string for a header that is absent. */
    String header(String name) {
        return headers.getOrDefault(name, "");
    }

    String errorCode() {
        return header("x-ms-error-code");
    }
}
