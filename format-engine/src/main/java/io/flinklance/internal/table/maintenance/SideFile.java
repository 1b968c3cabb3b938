package io.flinklance.internal.table.maintenance;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.util.JsonRecyclerPools;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.flinklance.CorruptDataException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.ObjectStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** A small JSON object beside a table's versions, such as a tag. */
final class SideFile {
    static final String SUFFIX = ".json";
    private static final String REVISION_FIELD = "revision";
    private static final long REVISION = 1;

    /** The default pool keeps buffers in thread locals, which would hold a job's class loader. */
    private static final ObjectMapper JSON = new ObjectMapper(JsonFactory.builder()
            .recyclerPool(JsonRecyclerPools.nonRecyclingPool())
            .build());

    private final String key;
    private final String location;
    private final JsonNode fields;

    private SideFile(String key, String location, byte[] bytes) {
        this.key = key;
        this.location = location;
        try {
            fields = JSON.readTree(bytes);
        } catch (IOException e) {
            throw damaged(String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
        }
        if (!fields.isObject()) {
            throw damaged("it is not a JSON object");
        }
        if (has(REVISION_FIELD) && number(REVISION_FIELD) != REVISION) {
            throw new UnsupportedFeatureException(
                    location + " has format revision " + text(REVISION_FIELD) + ". Upgrade flink-lance.");
        }
    }

    static String key(String directory, String name) {
        return Keys.join(directory, name + SUFFIX);
    }

    static Optional<SideFile> read(ObjectStore store, String key) {
        return store.find(key).map(bytes -> new SideFile(key, store.describe(key), bytes));
    }

    /** Returns the side files of a directory, sorted by name. */
    static List<SideFile> readAll(ObjectStore store, String directory) {
        return store.overlap().map(keysIn(store, directory), key -> read(store, key)).stream()
                .flatMap(Optional::stream)
                .toList();
    }

    /** Works as {@link #readAll} does, but holds one file at a time, for those that may be large. */
    static Stream<SideFile> stream(ObjectStore store, String directory) {
        return keysIn(store, directory).stream().flatMap(key -> read(store, key).stream());
    }

    private static List<String> keysIn(ObjectStore store, String directory) {
        return store.listNames(directory).stream()
                .filter(name -> name.endsWith(SUFFIX))
                .sorted()
                .map(name -> Keys.join(directory, name))
                .toList();
    }

    /** Writes a file of our own format, marked with its revision. */
    static void write(ObjectStore store, String key, Map<String, Object> fields) {
        Map<String, Object> marked = new HashMap<>(fields);
        marked.put(REVISION_FIELD, REVISION);
        store.put(key, encode(marked));
    }

    static byte[] encode(Map<String, Object> fields) {
        try {
            return JSON.writeValueAsBytes(new TreeMap<>(fields));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    String key() {
        return key;
    }

    String name() {
        return key.substring(key.lastIndexOf('/') + 1, key.length() - SUFFIX.length());
    }

    /** A field whose value is null counts as absent. */
    boolean has(String field) {
        return !texts(field).isEmpty();
    }

    String text(String field) {
        if (texts(field).size() != 1) {
            throw damaged("it has no '" + field + "'");
        }
        return texts(field).get(0);
    }

    /** Returns a scalar, or the scalars of a list, as text. */
    List<String> texts(String field) {
        JsonNode value = fields.path(field);
        return (value.isArray() ? StreamSupport.stream(value.spliterator(), false) : Stream.of(value))
                .filter(item -> item.isValueNode() && !item.isNull())
                .map(JsonNode::asText)
                .toList();
    }

    boolean flag(String field) {
        return Boolean.parseBoolean(text(field));
    }

    long number(String field) {
        return parse(field, text(field), Long::valueOf);
    }

    List<Long> numbers(String field) {
        return texts(field).stream()
                .map(text -> parse(field, text, Long::valueOf))
                .toList();
    }

    Instant time(String field) {
        return parse(field, text(field), Instant::parse);
    }

    private <T> T parse(String field, String text, Function<String, T> parser) {
        try {
            return parser.apply(text);
        } catch (NumberFormatException | DateTimeException e) {
            throw damaged("'" + field + "' is '" + text + "'");
        }
    }

    private CorruptDataException damaged(String why) {
        return new CorruptDataException(location + " is damaged: " + why + ". Repair or remove it.");
    }
}
