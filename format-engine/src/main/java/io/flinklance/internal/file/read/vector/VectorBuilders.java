package io.flinklance.internal.file.read.vector;

import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.schema.LanceField;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TypeLayout;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Chooses the sinks for a field. */
public final class VectorBuilders {
    private final BatchMemory memory;
    private final @Nullable BlobStorage blobs;

    /** With blob storage, blob columns give their contents instead of their descriptors. */
    public VectorBuilders(BatchMemory memory, @Nullable BlobStorage blobs) {
        this.memory = memory;
        this.blobs = blobs;
    }

    /** The field of the vectors that the sink fills. */
    public Field arrowField(LanceField field) {
        return blobs == null ? field.toPlainArrow() : field.toWritableArrow();
    }

    public Sink create(LanceField field) {
        if (!field.isBlob()) {
            return byType(field);
        }
        List<Sink> descriptor =
                field.toPlainArrow().getChildren().stream().map(this::byType).toList();
        return blobs == null
                ? new StructSink(descriptor, memory)
                : new BlobSink(field, descriptor, byType(field), blobs, memory);
    }

    /** A vector of nulls, which the caller closes. */
    public FieldVector nulls(Field field, int count) {
        Sink sink = byType(field);
        FieldVector vector = field.createVector(memory.allocator());
        try {
            sink.expect(count);
            sink.appendNulls(count);
            sink.moveTo(vector, count);
            return vector;
        } catch (RuntimeException e) {
            vector.close();
            throw e;
        } finally {
            sink.clear();
        }
    }

    private Sink byType(Field field) {
        return byType(
                field.getType(), field.getChildren().stream().map(this::byType).toList());
    }

    private Sink byType(LanceField field) {
        ArrowType type = field.arrowType();
        if (field.isJson()) {
            return new JsonSink(type instanceof ArrowType.LargeUtf8, memory);
        }
        List<LanceField> children = !type.isComplex() || field.isStruct() ? field.children() : List.of(field.item());
        return byType(type, children.stream().map(this::create).toList());
    }

    private Sink byType(ArrowType type, List<Sink> children) {
        return switch (type.getTypeID()) {
            case Null -> new NullSink(memory);
            case Bool -> new BooleanSink(memory);
            case Utf8, Binary -> new VariableSink(false, memory);
            case LargeUtf8, LargeBinary -> new VariableSink(true, memory);
            case Struct -> new StructSink(children, memory);
            case List, Map -> new ListSink(false, children.get(0), memory);
            case LargeList -> new ListSink(true, children.get(0), memory);
            case FixedSizeList ->
                new FixedListSink(((ArrowType.FixedSizeList) type).getListSize(), children.get(0), memory);
            case FixedSizeBinary -> new FixedSink(((ArrowType.FixedSizeBinary) type).getByteWidth(), memory);
            default ->
                new FixedSink(
                        TypeLayout.getTypeLayout(type).getBufferLayouts().get(1).getTypeBitWidth() / 8, memory);
        };
    }
}
