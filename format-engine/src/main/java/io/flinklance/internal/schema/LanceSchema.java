package io.flinklance.internal.schema;

import io.flinklance.SchemaMismatchException;
import io.flinklance.UnsupportedFeatureException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** The columns of a table, file or projection. The structs of a projection may lack some of their children. */
public final class LanceSchema {
    private static final int NAMES_IN_MESSAGES = 20;

    private final List<LanceField> fields;
    private final Map<String, OpaqueBytes> metadata;
    private final Map<String, Integer> positions;
    private final Map<Integer, LanceField> byId;
    private final int maxFieldId;

    public LanceSchema(List<LanceField> fields) {
        this(fields, Map.of());
    }

    /** Refuses repeated top-level names, repeated ids, and schemas past the {@link Limits}. */
    public LanceSchema(List<LanceField> fields, Map<String, OpaqueBytes> metadata) {
        this.fields = List.copyOf(fields);
        this.metadata = Collections.unmodifiableMap(new LinkedHashMap<>(metadata));
        this.positions = new HashMap<>(fields.size() * 2);
        this.byId = new HashMap<>(fields.size() * 2);
        int highest = -1;
        for (LanceField field : fields) {
            if (positions.put(field.name(), positions.size()) != null) {
                throw SchemaRules.duplicate(field.name());
            }
            highest = Math.max(highest, index(field, field.name(), 1));
        }
        this.maxFieldId = highest;
    }

    private int index(LanceField field, String column, int depth) {
        SchemaRules.checkDepth(column, depth);
        LanceField other = byId.put(field.id(), field);
        if (other != null) {
            throw new SchemaMismatchException(
                    "Fields '" + other.name() + "' and '" + field.name() + "' share the id " + field.id());
        }
        if (byId.size() > Limits.MAX_FIELDS) {
            throw new UnsupportedFeatureException("The schema has more than " + Limits.MAX_FIELDS
                    + " fields, nested ones included, which is the limit. Split the table.");
        }
        int highest = field.id();
        for (LanceField child : field.children()) {
            highest = Math.max(highest, index(child, column, depth + 1));
        }
        return highest;
    }

    /** Numbers the fields depth first from {@code firstId}, and checks each by {@link SchemaRules#checkNewColumn}. */
    public static LanceSchema fromArrow(Schema schema, int firstId) {
        AtomicInteger nextId = new AtomicInteger(firstId);
        List<LanceField> fields = schema.getFields().stream()
                .map(field -> LanceField.fromArrow(field, nextId::getAndIncrement))
                .toList();
        fields.forEach(SchemaRules::checkNewColumn);
        return new LanceSchema(fields, FromArrow.bytes(schema.getCustomMetadata()));
    }

    /** Returns the schema as a Lance scan reports it: JSON as text, blobs as descriptors, dictionaries as such. */
    public Schema toArrow() {
        return toArrow(ToArrow.REPORTED);
    }

    /** See {@link LanceField#toWritableArrow}. */
    public Schema toWritableArrow() {
        return toArrow(ToArrow.WRITABLE);
    }

    private Schema toArrow(ToArrow form) {
        return new Schema(fields.stream().map(form::field).toList(), ToArrow.text(metadata));
    }

    public List<LanceField> fields() {
        return fields;
    }

    /** Returns the fields at every depth, each before its children. */
    public List<LanceField> allFields() {
        List<LanceField> all = new ArrayList<>(byId.size());
        fields.forEach(column -> column.forEachField(all::add));
        return all;
    }

    public Map<String, OpaqueBytes> metadata() {
        return metadata;
    }

    public List<String> names() {
        return fields.stream().map(LanceField::name).toList();
    }

    /** Returns the top-level field of exactly this name. */
    public Optional<LanceField> field(String name) {
        return Optional.ofNullable(positions.get(name)).map(fields::get);
    }

    /** Returns the top-level field of this name, or fails with the names that exist. */
    public LanceField requireField(String name) {
        return field(name).orElseThrow(() -> missing(name));
    }

    /** Returns the position of a top-level field, or -1. */
    public int indexOf(String name) {
        return positions.getOrDefault(name, -1);
    }

    /** Returns the field with this id, at any depth. */
    public Optional<LanceField> fieldById(int id) {
        return Optional.ofNullable(byId.get(id));
    }

    /** Returns the highest id, or -1 without fields. */
    public int maxFieldId() {
        return maxFieldId;
    }

    /** Returns the named top-level fields, in the order given. */
    public LanceSchema select(List<String> names) {
        return withFields(names.stream().map(this::requireField).toList());
    }

    /** Keeps the top-level fields that match. */
    public LanceSchema retain(Predicate<LanceField> column) {
        return withFields(fields.stream().filter(column).toList());
    }

    public LanceSchema withFields(List<LanceField> newFields) {
        return new LanceSchema(newFields, metadata);
    }

    /** Returns the fields of the unenforced primary key, nested ones too: by position, then those without one by id. */
    public List<LanceField> primaryKey() {
        return byId.values().stream()
                .filter(field -> SchemaCodec.keyPosition(field).isPresent())
                .sorted(Comparator.comparingInt(LanceSchema::keyOrder).thenComparingInt(LanceField::id))
                .toList();
    }

    private static int keyOrder(LanceField field) {
        int position = SchemaCodec.keyPosition(field).orElse(0);
        return position == 0 ? Integer.MAX_VALUE : position;
    }

    /** Marks top-level columns as the primary key, in the order given. */
    public LanceSchema withPrimaryKey(List<String> columns) {
        List<LanceField> marked = new ArrayList<>(fields);
        for (int i = 0; i < columns.size(); i++) {
            LanceField key = SchemaCodec.withDerivedExtra(requireField(columns.get(i))
                    .withMetadata(SchemaCodec.KEY, "true")
                    .withMetadata(SchemaCodec.KEY_POSITION, Integer.toString(i + 1)));
            SchemaRules.checkNewColumn(key);
            marked.set(indexOf(key.name()), key);
        }
        return withFields(marked);
    }

    public LanceSchema withoutPrimaryKey() {
        return withFields(fields.stream().map(SchemaCodec::withoutKeyMarks).toList());
    }

    private SchemaMismatchException missing(String name) {
        List<String> names = names();
        int shown = Math.min(names.size(), NAMES_IN_MESSAGES);
        String rest = shown < names.size() ? " and " + (names.size() - shown) + " more." : ".";
        String hint = names.stream()
                .filter(name::equalsIgnoreCase)
                .findFirst()
                .map(similar -> "Names are case-sensitive: did you mean '" + similar + "'?")
                .orElse("The columns are " + String.join(", ", names.subList(0, shown)) + rest);
        return new SchemaMismatchException("There is no column '" + name + "'. " + hint);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof LanceSchema that && fields.equals(that.fields) && metadata.equals(that.metadata));
    }

    @Override
    public int hashCode() {
        return 31 * fields.size() + maxFieldId;
    }

    @Override
    public String toString() {
        return fields.stream()
                .map(field -> field.name() + ": " + field.describeType() + (field.nullable() ? "" : " not null"))
                .collect(Collectors.joining(", ", "(", ")"));
    }
}
