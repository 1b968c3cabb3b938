package io.flinklance.internal.file.write.vector;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.connector.model.Compression;
import io.flinklance.internal.schema.OpaqueBytes;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Says how a column is to be encoded: the file's options, overridden by the {@code lance-encoding:*} metadata of the
 * column's ancestors and then by its own.
 */
public record ColumnSettings(
        @Nullable Compression compression,
        boolean uncompressed,
        boolean fsst,
        Layout layout,
        Switch byteStreamSplit,
        double runLengthThreshold,
        int chunkBytesOrZero,
        int dictionaryDivisor,
        double dictionarySizeRatio,
        long dictionaryMaxBytes,
        @Nullable Compression dictionaryCompression) {
    private static final String PREFIX = "lance-encoding:";

    public enum Layout {
        AUTO,
        MINI_BLOCK,
        FULL_ZIP
    }

    public enum Switch {
        AUTO,
        ON,
        OFF
    }

    public static ColumnSettings defaults(@Nullable Compression compression) {
        return new ColumnSettings(
                compression, false, false, Layout.AUTO, Switch.AUTO, 0.5, 0, 2, 0.8, 8 << 20, Compression.LZ4);
    }

    /** Applies a field's metadata. */
    ColumnSettings overriddenBy(Map<String, OpaqueBytes> metadata, String path) {
        if (metadata.isEmpty()) {
            return this;
        }
        EncodingMetadata keys = new EncodingMetadata(metadata, path);
        String scheme = keys.read("compression", "", text -> text.toLowerCase(Locale.ROOT));
        return new ColumnSettings(
                scheme.equals("fsst") ? null : keys.compression("compression", compression),
                scheme.isEmpty() ? uncompressed : scheme.equals("none"),
                scheme.isEmpty() ? fsst : scheme.equals("fsst"),
                keys.choice(
                        "structural-encoding",
                        layout,
                        Map.of("miniblock", Layout.MINI_BLOCK, "fullzip", Layout.FULL_ZIP)),
                keys.choice("bss", byteStreamSplit, Map.of("auto", Switch.AUTO, "on", Switch.ON, "off", Switch.OFF)),
                keys.read("rle-threshold", runLengthThreshold, Double::valueOf),
                keys.positive("minichunk-size", chunkBytesOrZero),
                keys.positive("dict-divisor", dictionaryDivisor),
                keys.read("dict-size-ratio", dictionarySizeRatio, Double::valueOf),
                keys.read("dict-max-size", dictionaryMaxBytes, Long::valueOf),
                keys.compression("dict-values-compression", dictionaryCompression));
    }

    private record EncodingMetadata(Map<String, OpaqueBytes> metadata, String path) {

        <T> T read(String key, T absent, Function<String, T> parser) {
            OpaqueBytes value = metadata.get(PREFIX + key);
            try {
                return value == null ? absent : parser.apply(value.toString().trim());
            } catch (IllegalArgumentException e) {
                String cause = e instanceof NumberFormatException ? "Use a number." : e.getMessage();
                throw new SchemaMismatchException(
                        "Column '%s' has an invalid value '%s' for its metadata key %s. %s"
                                .formatted(path, value == null ? "" : value.toString(), PREFIX + key, cause),
                        e);
            }
        }

        int positive(String key, int absent) {
            return read(key, absent, text -> {
                long value = Long.parseLong(text);
                if (value < 1) {
                    throw new IllegalArgumentException("Use a number above 0.");
                }
                return (int) Math.min(value, Integer.MAX_VALUE);
            });
        }

        <T> T choice(String key, T absent, Map<String, T> choices) {
            return read(key, absent, text -> {
                T choice = choices.get(text.toLowerCase(Locale.ROOT));
                if (choice == null) {
                    throw new IllegalArgumentException("Use one of " + new TreeMap<>(choices).keySet() + ".");
                }
                return choice;
            });
        }

        @Nullable
        Compression compression(String key, @Nullable Compression inherited) {
            Optional<Compression> chosen = read(
                    key, Optional.ofNullable(inherited), text -> Optional.ofNullable(Compression.parse(text, null)));
            return chosen.map(found ->
                            read(key + "-level", found, text -> new Compression(found.scheme(), Integer.valueOf(text))))
                    .orElse(null);
        }
    }
}
