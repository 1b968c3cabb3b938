package io.flinklance.sink.internal.write;

import io.flinklance.internal.connector.WriteResult;
import io.flinklance.sink.internal.RejectedRecordException;
import io.flinklance.sink.internal.Rejections;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.columns.InputSchemas;
import io.flinklance.sink.internal.modes.ModeWriter;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Turns the keys of a map column into columns, in front of a mode's writer.
 *
 * <p>Each new key makes a new row type, and each type a new file. So after a new key, rows are held
 * back for a while, and the keys that come meanwhile join the same type. Keys are forgotten at each
 * checkpoint, so a column that has gone quiet costs no data.
 */
final class MapExpander implements ModeWriter {
    private static final int HELD_ROW_OVERHEAD = 128;

    private final ModeWriter target;
    private final Rejections rejections;
    private final ExpandedMap keys;
    private final RowDataSerializer copier;
    private final long maxHeldBytes;
    private final List<RowData> held = new ArrayList<>();
    private final List<WriteResult> parts = new ArrayList<>();
    private long heldBytes;
    private RowType expandedType;
    private GenericRowData values = new GenericRowData(0);

    MapExpander(SinkSettings settings, InputSchemas schemas, Rejections rejections, ModeWriter target) {

        this.target = target;
        this.rejections = rejections;
        this.keys = new ExpandedMap(settings, schemas);
        this.copier = new RowDataSerializer(settings.fixedType().orElseThrow());
        this.maxHeldBytes = settings.memoryBudget() / 8;
        this.expandedType = keys.rowType();
    }

    @Override
    public void write(RowType type, RowData row) {
        int[] columns = keys.columnsOf(mapOf(row));
        if (held.isEmpty() && keys.count() == values.getArity()) {
            forward(row, columns);
            return;
        }
        BinaryRowData copy = copier.toBinaryRow(row).copy();
        held.add(copy);
        heldBytes += copy.getSizeInBytes() + HELD_ROW_OVERHEAD;
        if (heldBytes >= maxHeldBytes) {
            release();
        }
    }

    /** A retraction needs only its key, so its map can neither add a column nor get it rejected. */
    private @Nullable MapData mapOf(RowData row) {
        return ModeWriter.isRetraction(row) ? null : keys.mapOf(row);
    }

    private void forward(RowData row, int[] columns) {
        MapData map = mapOf(row);
        ArrayData entries = map == null ? null : map.valueArray();
        int size = entries == null ? 0 : entries.size();
        for (int i = 0; entries != null && i < size; i++) {
            values.setField(columns[i], keys.value(entries, i));
        }

        try {
            target.write(expandedType, keys.join(row, values));
        } catch (RejectedRecordException e) {
            rejections.reject(e);
        }
        for (int i = 0; i < size; i++) {
            values.setField(columns[i], null);
        }
    }

    private void release() {
        // No more rows of the narrower type will come, so its file can give back its memory.
        parts.addAll(target.prepareCommit());
        adoptKeys();
        for (RowData row : held) {
            forward(row, keys.columnsOf(mapOf(row)));
        }
        held.clear();
        heldBytes = 0;
    }

    private void adoptKeys() {
        expandedType = keys.rowType();
        values = new GenericRowData(keys.count());
    }

    @Override
    public List<WriteResult> prepareCommit() {
        if (!held.isEmpty()) {
            release();
        }
        parts.addAll(target.prepareCommit());
        List<WriteResult> all = List.copyOf(parts);
        parts.clear();
        keys.clear();
        adoptKeys();
        return all;
    }

    @Override
    public void close() {
        target.close();
    }
}
