package io.flinklance.internal.store.remote;

import io.flinklance.LanceException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The options that say how long a request may take and how long it is repeated.
 *
 * @param timeout the longest time in which no byte moves
 * @param maxRetries is null if only the time limits the repeats
 * @param retryTimeout is null if only their number does
 */
public record RequestLimits(
        Duration connectTimeout,
        Duration timeout,
        @Nullable Integer maxRetries,
        @Nullable Duration retryTimeout) {
    public static final List<String> NAMES =
            List.of("connect_timeout", "timeout", "client_max_retries", "client_retry_timeout");
    private static final Pattern DURATION = Pattern.compile("([1-9]\\d{0,5}) ?(ms|s)");

    /** Reads the options that {@link #NAMES} lists, and ignores the others. */
    public static RequestLimits of(Map<String, String> options) {
        String retries = options.get("client_max_retries");
        if (retries != null && !retries.matches("\\d{1,2}")) {
            throw new LanceException(
                    "storage.client_max_retries must be a number from 0 to 99, not '" + retries + "'.");
        }
        String retryTimeout = options.getOrDefault("client_retry_timeout", retries == null ? "90" : null);
        return new RequestLimits(
                duration("connect_timeout", options.getOrDefault("connect_timeout", "5s")),
                duration("timeout", options.getOrDefault("timeout", "30s")),
                retries == null ? null : Integer.valueOf(retries),
                retryTimeout == null ? null : retryTimeout(retryTimeout));
    }

    /** Lance takes a bare number of seconds. */
    private static Duration retryTimeout(String text) {
        return text.matches("\\d{1,6}")
                ? Duration.ofSeconds(Long.parseLong(text))
                : duration("client_retry_timeout", text);
    }

    private static Duration duration(String name, String text) {
        Matcher parts = DURATION.matcher(text);
        if (!parts.matches()) {
            throw new LanceException("storage." + name + " must be a time such as 30s or 500ms, not '" + text + "'.");
        }
        long amount = Long.parseLong(parts.group(1));
        return parts.group(2).equals("s") ? Duration.ofSeconds(amount) : Duration.ofMillis(amount);
    }
}
