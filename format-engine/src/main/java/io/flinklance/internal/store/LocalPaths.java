package io.flinklance.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklance.LanceException;
import java.net.URI;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;

/** Turns what users write into paths, whatever the locale of the process. */
final class LocalPaths {
    private LocalPaths() {}

    /** Returns the absolute, normal form of a plain path. As in Lance, {@code ~} is the user's home. */
    static String absolute(String typed) {
        boolean inHome = typed.equals("~") || typed.startsWith("~/");
        String path = inHome ? System.getProperty("user.home") + typed.substring(1) : typed;
        return text(toPath(path.startsWith("/") ? path : text(Path.of("").toAbsolutePath()) + "/" + path)
                .normalize());
    }

    /** Returns the path of a {@code file:} URI. Characters that should have been escaped, such as spaces, are accepted. */
    static String fromUri(String uri) {
        String path = uri.substring("file:".length());
        if (path.startsWith("//localhost/")) {
            path = path.substring("//localhost".length());
        } else if (path.startsWith("//") && !path.startsWith("///")) {
            throw new LanceException("'" + uri + "' names a host. A local path takes three slashes: file:///path");
        }
        String escaped = path.replaceAll("%(?![0-9A-Fa-f]{2})", "%25").replace("+", "%2B");
        return absolute(URLDecoder.decode(escaped, UTF_8));
    }

    static Path toPath(String absolute) {
        try {
            return Path.of(absolute);
        } catch (InvalidPathException e) {
            // An ASCII locale cannot encode accents, but a URI carries a name's bytes as they are.
            String escaped =
                    URLEncoder.encode(absolute, UTF_8).replace("+", "%20").replace("%2F", "/");
            return Path.of(URI.create("file://" + escaped));
        }
    }

    /** Returns the last name of a path. */
    static String name(Path path) {
        String text = text(path);
        return text.substring(text.lastIndexOf('/') + 1);
    }

    private static String text(Path absolute) {
        String text = absolute.toString();
        if (text.indexOf('\uFFFD') < 0) {
            return text;
        }
        String decoded = absolute.toUri().getPath();
        return decoded.endsWith("/") ? decoded.substring(0, decoded.length() - 1) : decoded;
    }
}
