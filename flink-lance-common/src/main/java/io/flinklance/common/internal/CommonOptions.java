package io.flinklance.common.internal;

import io.flinklance.LanceException;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;

/** The options that mean the same for reading and for writing. */
public final class CommonOptions {
    public static final ConfigOption<String> PATH = ConfigOptions.key("path")
            .stringType()
            .noDefaultValue()
            .withDescription("The table's directory: a plain path, or a file:, s3: or az: URI.");

    public static final ConfigOption<String> COLUMN_GROUPS = ConfigOptions.key("column-groups")
            .stringType()
            .noDefaultValue()
            .withDescription("Creates the table with the grouped layout: auto, or name:col,col;name:col."
                    + " Backticks quote a name, and unlisted columns stay in the root."
                    + " Without it the table is flat, which stock Lance can read and write.");

    /** Starts the store's settings, which have Lance's names, such as {@code storage.endpoint}. */
    public static final String STORAGE_PREFIX = "storage.";

    /** Follows a column's name to store its ARRAY as a vector of the given length. */
    public static final String VECTOR_SIZE_SUFFIX = ".arrow.fixed-size-list.size";

    private CommonOptions() {}

    /** Whether the key belongs to one of the families of options that no {@link ConfigOption} describes. */
    public static boolean isDynamicKey(String key) {
        return key.startsWith(STORAGE_PREFIX) || key.endsWith(VECTOR_SIZE_SUFFIX);
    }

    /** Returns the store's settings, without their prefix. */
    public static Map<String, String> storageOptions(Map<String, String> options) {
        Map<String, String> storage = new TreeMap<>();
        options.forEach((key, value) -> {
            if (key.startsWith(STORAGE_PREFIX) && !key.endsWith(VECTOR_SIZE_SUFFIX)) {
                storage.put(key.substring(STORAGE_PREFIX.length()), value);
            }
        });
        return storage;
    }

    /** Returns the vector lengths by column, where a struct's child is named {@code column.child}. */
    public static Map<String, Integer> vectorSizes(Map<String, String> options) {
        Map<String, Integer> sizes = new TreeMap<>();
        options.forEach((key, value) -> {
            if (key.endsWith(VECTOR_SIZE_SUFFIX)) {
                sizes.put(key.substring(0, key.length() - VECTOR_SIZE_SUFFIX.length()), wholeNumber(key, value));
            }
        });
        return sizes;
    }

    private static int wholeNumber(String key, String value) {
        try {
            return Integer.parseInt(value.trim());
        } catch (NumberFormatException e) {
            throw new LanceException(
                    "Option '" + key + "' must be the length of the vector, such as 768, but is '" + value + "'.", e);
        }
    }
}
