package io.flinklance.sql.internal.catalog;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.flinklance.CorruptDataException;
import io.flinklance.UnsupportedFeatureException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a table's DDL says beyond its Lance schema. It is one entry of the table's config, so it changes in the same
 * version as the schema. Stored columns appear only where there is something to add, since every manifest repeats it.
 *
 * @param order every column's name, if the order is not the stored columns followed by the others
 * @param primaryKey null to follow the key in the Lance schema
 */
record TableDefinition(
        int format,
        @Nullable String comment,
        Map<String, String> options,
        List<ColumnNote> columns,
        @Nullable List<String> order,
        @Nullable Key primaryKey,
        @Nullable Watermark watermark) {

    static final String CONFIG_KEY = "flink.catalog.definition";
    static final int FORMAT = 1;

    private static final ObjectMapper JSON =
            new ObjectMapper().setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL);

    /**
     * A computed column, a metadata column, or a remark on a stored one.
     *
     * @param type a metadata column's type, or a stored column's where the Lance type implies another
     * @param storedType the Lance type for which {@code type} was declared
     */
    record ColumnNote(
            String name,
            @Nullable String comment,
            @Nullable String type,
            @Nullable String storedType,
            @Nullable String expression,
            @Nullable Metadata metadata) {}

    record Metadata(@Nullable String key, boolean virtual) {}

    /** A key that has been dropped is recorded with no columns, so that it overrules the key in the Lance schema. */
    record Key(String name, List<String> columns) {}

    record Watermark(String column, String expression) {}

    static TableDefinition of(Map<String, String> config, String table) {
        String text = config.get(CONFIG_KEY);
        if (text == null) {
            return new TableDefinition(FORMAT, null, Map.of(), List.of(), null, null, null);
        }
        try {
            JsonNode tree = JSON.readTree(text);
            if (tree.path("format").asInt() != FORMAT) {
                throw new UnsupportedFeatureException("The SQL definition of " + table + " has format "
                        + tree.path("format") + ", and this release reads format " + FORMAT + ". Upgrade flink-lance.");
            }
            return JSON.treeToValue(tree, TableDefinition.class);
        } catch (JsonProcessingException e) {
            throw new CorruptDataException(
                    "The config entry '" + CONFIG_KEY + "' of " + table + " is damaged: " + e.getOriginalMessage(), e);
        }
    }

    String encode() {
        return JSON.valueToTree(this).toString();
    }
}
