package io.flinklance.internal.arrow;

import io.flinklance.CorruptDataException;
import io.flinklance.LanceException;
import io.flinklance.StorageException;
import io.flinklance.UnsupportedFeatureException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.function.IntPredicate;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.BaseVariableWidthVector;
import org.apache.arrow.vector.BaseVariableWidthViewVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.LargeListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.arrow.vector.util.DictionaryUtility;
import org.apache.arrow.vector.util.OversizedAllocationException;

/** Reads batches of Arrow IPC data, compressed or not, with dictionaries and views decoded as the writer wants them. */
public final class ArrowInput implements AutoCloseable {
    /** A batch whose dictionaries and views decode to more than this comes in parts. */
    private static final long PART_BYTES = BatchMemory.BATCH_BYTES / 4;

    private final String name;
    private final ArrowReader reader;
    private final Schema schema;
    private final VectorSchemaRoot batch;
    private int nextRow;

    /** Takes over the reader, whose allocator must have the same root as the given one. */
    public ArrowInput(String name, ArrowReader reader, BufferAllocator allocator) {
        this.name = name;
        this.reader = reader;
        try {
            Schema inMemory = reader.getVectorSchemaRoot().getSchema();
            List<Field> fields = inMemory.getFields().stream()
                    .map(field -> DictionaryUtility.toMessageFormat(field, reader, new HashSet<>()))
                    .toList();
            schema = new Schema(storable(fields, true), inMemory.getCustomMetadata());
            batch = VectorSchemaRoot.create(
                    new Schema(storable(fields, false), inMemory.getCustomMetadata()), allocator);
        } catch (IOException | RuntimeException e) {
            RuntimeException failure = unreadable(name, e);
            try {
                reader.close();
            } catch (IOException closing) {
                failure.addSuppressed(closing);
            }
            throw failure;
        }
    }

    /** Opens a file in the IPC file or stream format, or a pipe that carries a stream. */
    public static ArrowInput open(Path file, BufferAllocator allocator) {
        ArrowReader reader;
        try {
            reader = IpcReaders.open(file, allocator);
        } catch (NoSuchFileException e) {
            throw new StorageException("There is no file " + file + ".", e);
        } catch (FileSystemException e) {
            throw new StorageException("Cannot open " + file + ": " + e, e);
        } catch (IOException | RuntimeException e) {
            throw unreadable(file.toString(), e);
        }
        return new ArrowInput(file.toString(), reader, allocator);
    }

    /** The schema to store: a dictionary field has the type of its values and a dictionary encoding. */
    public Schema schema() {
        return schema;
    }

    /** Returns the rows that {@link #next} loaded last. */
    public VectorSchemaRoot batch() {
        return batch;
    }

    public boolean next() {
        try {
            VectorSchemaRoot loaded = reader.getVectorSchemaRoot();
            if (nextRow >= loaded.getRowCount()) {
                nextRow = 0;
                if (!reader.loadNextBatch()) {
                    return false;
                }
            }
            int first = nextRow;
            nextRow = DecodedSizes.endOfPart(loaded.getFieldVectors(), reader, first, loaded.getRowCount(), PART_BYTES);
            int rows = nextRow - first;
            if (rows == loaded.getRowCount()) {
                decode(loaded, rows);
            } else {
                loaded.getFieldVectors().forEach(ArrowInput::giveOffsetsToEmptyLists);
                try (VectorSchemaRoot part = loaded.slice(first, rows)) {
                    decode(part, rows);
                }
            }
            return true;
        } catch (OversizedAllocationException e) {
            throw new UnsupportedFeatureException(
                    "One row of " + name + " passes 2 GiB once decoded. Write smaller rows.", e);
        } catch (IOException | RuntimeException e) {
            throw unreadable(name, e);
        }
    }

    /** Arrow reads the first offset of a large list that it slices, and a vector without rows may have none. */
    private static void giveOffsetsToEmptyLists(FieldVector vector) {
        if (vector instanceof LargeListVector && vector.getOffsetBuffer().capacity() == 0) {
            vector.setInitialCapacity(1);
            vector.allocateNew();
        }
        vector.getChildrenFromFields().forEach(ArrowInput::giveOffsetsToEmptyLists);
    }

    private void decode(VectorSchemaRoot loaded, int rows) {
        for (int i = 0; i < schema.getFields().size(); i++) {
            load(loaded.getVector(i), batch.getVector(i), row -> false);
        }
        batch.setRowCount(rows);
    }

    private static List<Field> storable(List<Field> fields, boolean keepDictionaries) {
        return fields.stream().map(field -> storable(field, keepDictionaries)).toList();
    }

    /** Lance has no view types and no dictionaries of the null type, so their plain forms are stored. */
    private static Field storable(Field field, boolean keepDictionaries) {
        ArrowType type = switch (field.getType().getTypeID()) {
            case Utf8View -> ArrowType.Utf8.INSTANCE;
            case BinaryView -> ArrowType.Binary.INSTANCE;
            default -> field.getType();
        };
        DictionaryEncoding dictionary =
                !keepDictionaries || type instanceof ArrowType.Null ? null : field.getDictionary();
        return new Field(
                field.getName(),
                new FieldType(field.isNullable(), type, dictionary, field.getMetadata()),
                storable(field.getChildren(), keepDictionaries));
    }

    /** @param underNull the rows that lie in a null struct, where pyarrow leaves an index that points at nothing */
    private void load(FieldVector source, FieldVector target, IntPredicate underNull) {
        DictionaryEncoding encoding = source.getField().getDictionary();
        int rows = source.getValueCount();
        if (encoding == null && !(source instanceof BaseVariableWidthViewVector)) {
            target.loadFieldBuffers(new ArrowFieldNode(rows, source.getNullCount()), source.getFieldBuffers());
            List<FieldVector> children = source.getChildrenFromFields();
            List<FieldVector> targets = target.getChildrenFromFields();
            IntPredicate hidden = source instanceof StructVector ? underNull.or(source::isNull) : row -> false;
            for (int i = 0; i < children.size(); i++) {
                load(children.get(i), targets.get(i), hidden);
            }
            return;
        }
        FieldVector values =
                encoding == null ? source : reader.lookup(encoding.getId()).getVector();
        target.clear();
        target.setInitialCapacity(rows);
        target.allocateNew();
        for (int row = 0; row < rows; row++) {
            if (!source.isNull(row) && !underNull.test(row)) {
                long index = encoding == null ? row : ((BaseIntVector) source).getValueAsLong(row);
                copy(values, (int) Objects.checkIndex(index, values.getValueCount()), target, row);
            }
        }
        target.setValueCount(rows);
    }

    private static void copy(FieldVector values, int index, FieldVector target, int row) {
        if (values.isNull(index)) {
            return;
        }
        if (values instanceof BaseVariableWidthViewVector views) {
            ((BaseVariableWidthVector) target).setSafe(row, views.get(index));
        } else {
            target.copyFromSafe(index, row, values);
        }
    }

    private static RuntimeException unreadable(String name, Exception cause) {
        if (cause instanceof LanceException own
                && !(own instanceof CorruptDataException || own instanceof UnsupportedFeatureException)) {
            return own;
        }
        String reason = Objects.requireNonNullElse(cause.getMessage(), "it is damaged");
        String message = "Cannot read Arrow data from " + name + ": " + reason + (reason.endsWith(".") ? "" : ".");
        return cause instanceof UnsupportedFeatureException
                ? new UnsupportedFeatureException(message, cause)
                : new CorruptDataException(message, cause);
    }

    @Override
    public void close() {
        try (reader) {
            batch.close();
        } catch (IOException e) {
            throw new StorageException("Cannot close " + name + ": " + e.getMessage(), e);
        }
    }
}
