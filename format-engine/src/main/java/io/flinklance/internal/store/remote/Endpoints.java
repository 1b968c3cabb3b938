package io.flinklance.internal.store.remote;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Checks the address of a server. */
public final class Endpoints {
    private static final Pattern URL =
            Pattern.compile("https?://(?:[\\w.-]+|\\[[\\da-fA-F.]*:[\\da-fA-F:.]+])(?::(\\d{1,5}))?(?:/[\\w./-]*)?");

    private Endpoints() {}

    /** Such an address has no place for credentials, so a message may show it. */
    public static boolean isWellFormed(String url) {
        Matcher parts = URL.matcher(url);
        return parts.matches() && (parts.group(1) == null || Integer.parseInt(parts.group(1)) <= 65_535);
    }
}
