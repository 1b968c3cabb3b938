package io.flinklance.common.internal;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the {@code user:password@} of a URI. A user alone is no secret, nor is the container of {@code
 * abfs://container@account}, nor an {@code @} in a folder's name.
 */
public final class PathPasswords {
    /** A password may hold a slash, as keys often do. Digits up to a slash or to a next host are a port instead. */
    private static final Pattern WITH_PORTS = credentials("(?!\\d+[/,;])");

    private static final Pattern WITHOUT_PORTS = credentials("");

    private static final Pattern SAS_SIGNATURE = Pattern.compile("([?&]sig=)[^&]*");

    private PathPasswords() {}

    private static Pattern credentials(String notAPort) {
        String beforeTheFirstSlash = "[^/]*:[^/]*@";
        String pastASlash = "[^/@:\\[]*:" + notAPort + "[^@]*@(?:[^/]*@)?";
        return Pattern.compile("^([^/:]+://)(?:" + beforeTheFirstSlash + "|" + pastASlash + ")");
    }

    public static boolean areIn(String path) {
        return matcher(path).find();
    }

    /** Also hides the signature of an Azure SAS, which a URL copied from Azure's portal holds. */
    public static String hide(String path) {
        return SAS_SIGNATURE.matcher(matcher(path).replaceFirst("$1***@")).replaceAll("$1***");
    }

    private static Matcher matcher(String path) {
        boolean bucket = path.toLowerCase(Locale.ROOT).startsWith("s3");
        return (bucket ? WITHOUT_PORTS : WITH_PORTS).matcher(path);
    }
}
