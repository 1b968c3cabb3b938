package io.flinklance.internal.file.read.vector;

import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.file.read.io.BlobFiles;
import io.flinklance.internal.schema.LanceField;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TypeLayout;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Chooses the builders for a field. With blob files, blob columns give their contents instead of descriptors. */
public record VectorBuilders(BatchMemory memory, @Nullable BlobFiles blobs) {

    /** Returns the field of the vectors that the builder fills. */
    public Field arrowField(LanceField field) {
        return blobs == null ? field.toPlainArrow() : field.toWritableArrow();
    }

    public VectorBuilder create(LanceField field) {
        if (!field.isBlob()) {
            return byType(field);
        }
        List<VectorBuilder> descriptor =
                field.toPlainArrow().getChildren().stream().map(this::byType).toList();
        return blobs == null
                ? new StructBuilder(descriptor, memory)
                : new BlobBuilder(field, descriptor, byType(field), blobs, memory);
    }

    /** Returns a vector of nulls, which the caller closes. */
    public FieldVector nulls(Field field, int count) {
        VectorBuilder builder = byType(field);
        FieldVector vector = field.createVector(memory.allocator());
        try {
            builder.expect(count);
            builder.appendNulls(count);
            builder.moveTo(vector, count);
            return vector;
        } catch (RuntimeException e) {
            vector.close();
            throw e;
        } finally {
            builder.clear();
        }
    }

    private VectorBuilder byType(Field field) {
        return byType(
                field.getType(), field.getChildren().stream().map(this::byType).toList());
    }

    private VectorBuilder byType(LanceField field) {
        ArrowType type = field.arrowType();
        if (field.isJson()) {
            return new JsonBuilder(type instanceof ArrowType.LargeUtf8, memory);
        }

        return byType(type, field.arrowChildren().stream().map(this::create).toList());
    }

    private VectorBuilder byType(ArrowType type, List<VectorBuilder> children) {
        return switch (type.getTypeID()) {
            case Null -> new NullBuilder(memory);
            case Bool -> new BooleanBuilder(memory);
            case Utf8, Binary -> new VariableWidthBuilder(false, memory);
            case LargeUtf8, LargeBinary -> new VariableWidthBuilder(true, memory);
            case Struct -> new StructBuilder(children, memory);
            case List, Map -> new ListBuilder(false, children.get(0), memory);
            case LargeList -> new ListBuilder(true, children.get(0), memory);
            case FixedSizeList ->
                new FixedListBuilder(((ArrowType.FixedSizeList) type).getListSize(), children.get(0), memory);
            case FixedSizeBinary -> new FixedWidthBuilder(((ArrowType.FixedSizeBinary) type).getByteWidth(), memory);
            default ->
                new FixedWidthBuilder(
                        TypeLayout.getTypeLayout(type).getBufferLayouts().get(1).getTypeBitWidth() / 8, memory);
        };
    }
}
