package io.flinklance.internal.schema;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;

/** The three Arrow forms of a field; {@link LanceField} describes each. */
enum ToArrow {
    REPORTED,
    PLAIN,
    WRITABLE;

    private static final String EXTENSION_METADATA = "ARROW:extension:metadata";

    Field field(LanceField field) {
        return field(field, 1);
    }

    private Field field(LanceField field, int depth) {
        SchemaRules.checkDepth(field.name(), depth);
        if (this != WRITABLE && field.isBlob()) {
            return blobDescriptor(field);
        }
        ArrowType type = field.arrowType();
        Map<String, String> metadata = text(field.metadata());
        if (field.isJson()) {
            metadata.put(LanceField.EXTENSION_NAME, LanceField.ARROW_JSON);
        } else if (field.type().equals(LanceType.Scalar.BFLOAT16)) {
            metadata.put(LanceField.EXTENSION_NAME, field.logicalType());
            metadata.put(EXTENSION_METADATA, "");
        }
        DictionaryEncoding dictionary = this == REPORTED && field.type() instanceof LanceType.Dictionary encoded
                ? new DictionaryEncoding(field.id(), false, encoded.index())
                : null;
        List<Field> children = field.arrowChildren().stream()
                .map(child -> field(child, depth + 1))
                .toList();
        return new Field(field.name(), new FieldType(field.nullable(), type, dictionary, metadata), children);
    }

    private static Field blobDescriptor(LanceField field) {
        ArrowType uint64 = new ArrowType.Int(64, false);
        List<Field> children = List.of(Field.nullable("position", uint64), Field.nullable("size", uint64));
        Map<String, String> metadata = text(field.metadata());
        if (field.isBlobV2()) {
            children = List.of(
                    Field.notNullable("kind", new ArrowType.Int(8, false)),
                    Field.notNullable("position", uint64),
                    Field.notNullable("size", uint64),
                    Field.notNullable("blob_id", new ArrowType.Int(32, false)),
                    Field.notNullable("blob_uri", ArrowType.Utf8.INSTANCE));
            metadata = Map.of(LanceField.BLOB, "true", "lance-encoding:packed", "true");
        }
        return new Field(
                field.name(), new FieldType(field.nullable(), ArrowType.Struct.INSTANCE, null, metadata), children);
    }

    static Map<String, String> text(Map<String, OpaqueBytes> metadata) {
        Map<String, String> text = new LinkedHashMap<>();
        metadata.forEach((key, value) -> text.put(key, value.toString()));
        return text;
    }
}
