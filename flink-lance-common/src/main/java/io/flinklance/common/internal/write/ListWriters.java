package io.flinklance.common.internal.write;

import io.flinklance.common.internal.types.TypeParts;
import java.util.List;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

/** These writers fill list, vector and map columns. */
final class ListWriters {
    private ListWriters() {}

    private static ColumnWriter itemWriter(ColumnWriter.WriteTarget list) {
        LogicalType item = list.input().is(LogicalTypeRoot.NULL)
                ? list.input()
                : list.input().getChildren().get(0);
        return Writers.create(list.child(list.field().getChildren().get(0), item, "item"));
    }

    static final class ListWriter extends OffsetsWriter {
        private final ColumnWriter items;
        private final long itemBytes;

        ListWriter(WriteTarget target) {
            super(target);
            items = adopt(itemWriter(target));
            itemBytes = items.fixedBytes();
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            ArrayData array = row.getArray(position);
            int start = start(index);
            items.reserve((long) start + array.size());
            items.writeAll(array, start);
            end(index, start + array.size());
            context.variableBytes += array.size() * itemBytes;
        }
    }

    static final class FixedListWriter extends ColumnWriter {
        private final ColumnWriter items;
        private final int size;

        FixedListWriter(WriteTarget target, ArrowType.FixedSizeList stored) {
            super(target);
            items = adopt(itemWriter(target));
            size = stored.getListSize();
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            ArrayData array = row.getArray(position);
            if (array.size() != size) {
                throw rejected(
                        "holds vectors of length " + size + ", but a row has one of length " + array.size() + ".");
            }
            items.writeAll(array, index * size);
        }

        @Override
        void writeBlank(int index) {
            items.writeBlanks(index * size, size);
        }

        @Override
        void resize(int newCapacity) {
            items.reserve((long) newCapacity * size);
        }

        @Override
        long fixedBytes() {
            return size * items.fixedBytes();
        }

        @Override
        int childCount(int count) {
            return count * size;
        }
    }

    static final class MapWriter extends OffsetsWriter {
        private final StructWriter entries;
        private final long entryBytes;

        MapWriter(WriteTarget target) {
            super(target);
            Field entry = target.field().getChildren().get(0);
            LogicalType input = target.input();
            if (TypeParts.isMap(input)) {
                List<LogicalType> types = TypeParts.keyAndValue(input);
                input = new RowType(List.of(
                        new RowType.RowField(entry.getChildren().get(0).getName(), types.get(0)),
                        new RowType.RowField(entry.getChildren().get(1).getName(), types.get(1))));
            }
            entries = adopt(new StructWriter(new WriteTarget(entry, input, target.path(), context)));
            entryBytes = entries.fixedBytes();
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            MapData map = row.getMap(position);
            int start = start(index);
            entries.reserve((long) start + map.size());
            entries.field(0).writeAll(map.keyArray(), start);
            entries.field(1).writeAll(map.valueArray(), start);
            end(index, start + map.size());
            context.variableBytes += map.size() * entryBytes;
        }
    }
}
