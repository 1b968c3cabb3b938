package io.flinklance.internal.connector.model;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A general-purpose compression scheme, with a level that only Zstandard uses. */
public record Compression(Scheme scheme, @Nullable Integer level) {
    public static final Compression LZ4 = new Compression(Scheme.LZ4, null);
    public static final Compression ZSTD = new Compression(Scheme.ZSTD, null);

    public enum Scheme {
        LZ4,
        ZSTD
    }

    public Compression {
        if (scheme == Scheme.ZSTD && level != null && (level < -131072 || level > 22)) {
            throw new IllegalArgumentException("Zstandard has no level " + level + ". Use 1 to 22.");
        }
    }

    /** Returns null for {@code none}. */
    public static @Nullable Compression parse(String scheme, @Nullable Integer level) {
        return switch (scheme.toLowerCase(Locale.ROOT)) {
            case "none" -> null;
            case "lz4" -> LZ4;
            case "zstd" -> new Compression(Scheme.ZSTD, level);
            default ->
                throw new IllegalArgumentException("Unknown compression '" + scheme + "'. Use none, lz4 or zstd.");
        };
    }
}
