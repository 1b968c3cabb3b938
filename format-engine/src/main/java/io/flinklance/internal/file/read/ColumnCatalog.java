package io.flinklance.internal.file.read;

import io.flinklance.internal.file.read.array.ArrayFields;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.FieldColumns;
import io.flinklance.internal.file.read.io.FileBytes;
import io.flinklance.internal.file.read.io.RowReader;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.file.read.io.StoredColumn;
import io.flinklance.internal.file.read.layout.LayoutFields;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import io.flinklance.internal.proto.FileProto;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Fetches and parses the metadata of just the columns that are asked for. Announcing them first saves requests. */
final class ColumnCatalog {
    private final FileBytes file;
    private final Footer footer;
    private final Map<Integer, Slice> entries = new HashMap<>();
    private @Nullable FileDescription description;

    ColumnCatalog(FileBytes file, Footer footer) {
        this.file = file;
        this.footer = footer;
    }

    FileVersion version() {
        return footer.version();
    }

    FileDescription description() {
        if (description == null) {
            description = new FileDescription(file, footer);
        }
        return description;
    }

    void announceEntry(int column) {
        file.announce(footer.columnEntry(column), Footer.ENTRY_BYTES);
    }

    void announceMetadata(int column) {
        Slice entry = entry(column);
        file.announce(entry.number(0, Long.BYTES), entry.number(Long.BYTES, Long.BYTES));
    }

    private Slice entry(int column) {
        return entries.computeIfAbsent(column, key -> file.slice(footer.columnEntry(key), Footer.ENTRY_BYTES));
    }

    RowReader reader(LanceField field, VectorBuilder builder, IntUnaryOperator columnOfFieldId) {
        FieldColumns columns = new Mapped(columnOfFieldId);
        return version() == FileVersion.V2_0
                ? ArrayFields.reader(field, builder, columns)
                : LayoutFields.reader(field, builder, columns);
    }

    private final class Mapped implements FieldColumns {
        private final IntUnaryOperator columnOfFieldId;
        private final Map<Integer, StoredColumn> parsed = new HashMap<>();

        Mapped(IntUnaryOperator columnOfFieldId) {
            this.columnOfFieldId = columnOfFieldId;
        }

        @Override
        public boolean has(LanceField field) {
            return columnOfFieldId.applyAsInt(field.id()) >= 0;
        }

        @Override
        public StoredColumn get(LanceField field) {
            return at(columnOfFieldId.applyAsInt(field.id()));
        }

        @Override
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

        @Override
        public int[] packedOrder(LanceField field) {
            return description().packedOrder(columnOfFieldId.applyAsInt(field.id()), field);
        }
    }
}
