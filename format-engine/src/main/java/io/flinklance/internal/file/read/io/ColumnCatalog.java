package io.flinklance.internal.file.read.io;

import io.flinklance.internal.proto.FileProto;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Fetches and parses the metadata of just the columns that are asked for. Announcing them first saves requests. */
public final class ColumnCatalog {
    private final FileBytes file;
    private final Footer footer;
    private final Map<Integer, Slice> entries = new HashMap<>();
    private @Nullable FileDescription description;

    private ColumnCatalog(FileBytes file, Footer footer) {
        this.file = file;
        this.footer = footer;
    }

    /** Returns nothing for a file of version 0.1. */
    public static Optional<ColumnCatalog> read(FileBytes file) {
        return Footer.read(file).map(footer -> new ColumnCatalog(file, footer));
    }

    public FileVersion version() {
        return footer.version();
    }

    public long rowCount() {
        return description().rowCount();
    }

    private FileDescription description() {
        if (description == null) {
            description = new FileDescription(file, footer);
        }
        return description;
    }

    public void announceEntry(int column) {
        file.announce(footer.columnEntry(column), Footer.ENTRY_BYTES);
    }

    public void announceMetadata(int column) {
        Slice entry = entry(column);
        file.announce(entry.number(0, Long.BYTES), entry.number(Long.BYTES, Long.BYTES));
    }

    private Slice entry(int column) {
        return entries.computeIfAbsent(column, key -> file.slice(footer.columnEntry(key), Footer.ENTRY_BYTES));
    }

    public FieldColumns columns(IntUnaryOperator columnOfFieldId) {
        return new FieldColumns(columnOfFieldId);
    }

    /** Finds the columns of one field and its descendants. */
    public final class FieldColumns {
        private final IntUnaryOperator columnOfFieldId;
        private final Map<Integer, StoredColumn> parsed = new HashMap<>();

        private FieldColumns(IntUnaryOperator columnOfFieldId) {
            this.columnOfFieldId = columnOfFieldId;
        }

        public boolean hasAny(LanceField field) {
            return has(field) || field.children().stream().anyMatch(this::hasAny);
        }

        public boolean has(LanceField field) {
            return columnOfFieldId.applyAsInt(field.id()) >= 0;
        }

        public StoredColumn get(LanceField field) {
            return at(columnOfFieldId.applyAsInt(field.id()));
        }

        /** Returns the column that follows a field's own, and belongs to no field. */
        public StoredColumn after(LanceField field) {
            return at(columnOfFieldId.applyAsInt(field.id()) + 1);
        }

        private StoredColumn at(int index) {
            return parsed.computeIfAbsent(index, column -> {
                Slice entry = entry(column);
                Slice metadata = file.slice(entry.number(0, Long.BYTES), entry.number(Long.BYTES, Long.BYTES));
                return new StoredColumn(file, Damage.parse(FileProto.ColumnMetadata.parser(), metadata));
            });
        }

        /** Returns each stored child's place among the packed struct's children, or -1. */
        public int[] packedOrder(LanceField field) {
            return description().packedOrder(columnOfFieldId.applyAsInt(field.id()), field);
        }
    }
}
