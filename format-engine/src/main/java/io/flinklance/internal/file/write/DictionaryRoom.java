package io.flinklance.internal.file.write;

import io.flinklance.internal.file.write.layout.DictionaryPages;
import io.flinklance.internal.file.write.vector.ColumnSettings;
import io.flinklance.internal.file.write.vector.VectorAccess;
import io.flinklance.internal.file.write.vector.WriterColumn;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.schema.LanceType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.arrow.memory.util.ArrowBufPointer;
import org.apache.arrow.vector.ElementAddressableVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;

/** Tells which rows can share a file, by counting the distinct values of its narrow dictionary columns. */
public final class DictionaryRoom {
    /** A longer value is remembered by its digest. */
    private static final int MAX_KEPT_BYTES = 64;

    private final List<Leaf> leaves = new ArrayList<>();
    private final boolean nullTakesAKey;
    private final long maxBytes;
    private @Nullable Leaf full;

    private DictionaryRoom(LanceSchema schema, boolean nullTakesAKey, long maxBytes) {
        this.nullTakesAKey = nullTakesAKey;
        this.maxBytes = maxBytes;
        for (int i = 0; i < schema.fields().size(); i++) {
            if (isNeededFor(schema.fields().get(i))) {
                find(WriterColumn.top(schema.fields().get(i), ColumnSettings.defaults(null)), new int[] {i});
            }
        }
    }

    /** Counts rows for a file that is yet to be written. */
    public static DictionaryRoom ofNewFile(LanceSchema schema, FileVersion version) {
        return new DictionaryRoom(schema, version == FileVersion.V2_0, DictionaryPages.MAX_HELD_BYTES);
    }

    /** Counts rows that are stored already, where only the number of distinct values matters. */
    public static DictionaryRoom ofStoredRows(LanceSchema schema) {
        return new DictionaryRoom(schema, false, Long.MAX_VALUE);
    }

    /** Whether the column is, or contains, a dictionary with a narrow index type. */
    public static boolean isNeededFor(LanceField column) {
        return column.isNarrowDictionary() || column.children().stream().anyMatch(DictionaryRoom::isNeededFor);
    }

    /** Returns the schema with no narrow dictionary, for a file that Lance never reads. */
    public static LanceSchema unlimited(LanceSchema schema) {
        return schema.withFields(
                schema.fields().stream().map(DictionaryRoom::widened).toList());
    }

    private static LanceField widened(LanceField field) {
        return field.isNarrowDictionary() && field.type() instanceof LanceType.Dictionary narrow
                ? field.withType(
                        new LanceType.Dictionary(narrow.value(), new ArrowType.Int(32, true), narrow.ordered()))
                : field.withChildren(
                        field.children().stream().map(DictionaryRoom::widened).toList());
    }

    private void find(WriterColumn column, int[] path) {
        if (column.field().isNarrowDictionary()) {
            leaves.add(new Leaf(column, path));
        }
        List<WriterColumn> children = column.children();
        for (int i = 0; i < children.size(); i++) {
            find(
                    children.get(i),
                    IntStream.concat(IntStream.of(path), IntStream.of(i)).toArray());
        }
    }

    public boolean isLimited() {
        return !leaves.isEmpty();
    }

    /** Counts rows in, and returns the first that does not fit, or {@code to}. After such a row none fits. */
    public int admit(VectorSchemaRoot batch, int from, int to) {
        int end = full == null ? to : from;
        for (Leaf leaf : leaves) {
            FieldVector column = VectorAccess.storage(batch.getVector(leaf.path[0]));
            for (int row = from; row < end; row++) {
                leaf.count(column, 1, row);
                if (leaf.seen.size() > leaf.maxKeys || leaf.bytes > maxBytes) {
                    full = leaf;
                    end = row;
                }
            }
        }
        return end;
    }

    /** Names the column that has run out of room, in a sentence without its full stop. */
    public @Nullable String shortage() {
        return full == null ? null : full.column.describeFullDictionary();
    }

    private final class Leaf {
        final WriterColumn column;
        final int[] path;
        final int maxKeys;
        final Set<@Nullable Object> seen = new HashSet<>();
        final ArrowBufPointer pointer = new ArrowBufPointer();
        long bytes;

        Leaf(WriterColumn column, int[] path) {
            this.column = column;
            this.path = path;
            this.maxKeys = column.maxKeys();
        }

        void count(FieldVector vector, int depth, int row) {
            if (vector.isNull(row)) {
                if (nullTakesAKey && depth == path.length) {
                    seen.add(null);
                }
            } else if (depth == path.length) {
                countValue((ElementAddressableVector) vector, row);
            } else {
                FieldVector child = VectorAccess.child(vector, path[depth]);
                for (int at = firstChild(vector, row); at < firstChild(vector, row + 1); at++) {
                    count(child, depth + 1, at);
                }
            }
        }

        private static int firstChild(FieldVector vector, int row) {
            if (vector instanceof FixedSizeListVector list) {
                return row * list.getListSize();
            }
            return vector instanceof StructVector ? row : Math.toIntExact(VectorAccess.offset(vector, row));
        }

        private void countValue(ElementAddressableVector vector, int row) {
            vector.getDataPointer(row, pointer);
            byte[] value = new byte[Math.toIntExact(pointer.getLength())];
            pointer.getBuf().getBytes(pointer.getOffset(), value);
            if (seen.add(value.length > MAX_KEPT_BYTES ? UUID.nameUUIDFromBytes(value) : ByteBuffer.wrap(value))) {
                bytes += value.length;
            }
        }
    }
}
