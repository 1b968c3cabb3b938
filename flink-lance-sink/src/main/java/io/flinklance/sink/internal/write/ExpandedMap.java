package io.flinklance.sink.internal.write;

import io.flinklance.internal.arrow.Utf8Codec;
import io.flinklance.sink.internal.LanceSinkOptions;
import io.flinklance.sink.internal.RejectedRecordException;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.columns.InputSchemas;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** The keys of an expanded map, as columns. A key is a column name exactly as given, or its record is rejected. */
final class ExpandedMap {
    private static final int MAX_KEY_BYTES = 1024;

    private final String mapColumn;
    private final int mapPosition;
    private final RowType declared;
    private final ProjectedRowData declaredValues;
    private final JoinedRowData expanded = new JoinedRowData();
    private final ArrayData.ElementGetter valueGetter;
    private final Set<String> declaredNames;
    private final LogicalType valueType;
    private final InputSchemas schemas;
    private final Map<StringData, Integer> columnByKey = new HashMap<>();

    /** A key from before a rename and the key from after it share one name in the table, and so one column here. */
    private final Map<String, Integer> columnByStoredName = new HashMap<>();

    private final List<RowType.RowField> fields = new ArrayList<>();
    private int[] columns = new int[0];
    /** This holds the number of the last map that had each column, which shows a repeated key. */
    private long[] lastSeenIn = new long[0];

    private long maps;

    ExpandedMap(SinkSettings settings, InputSchemas schemas) {
        RowType input = settings.fixedType().orElseThrow();
        this.mapColumn = settings.find(LanceSinkOptions.EXPAND_COLUMN).orElseThrow();
        this.mapPosition = input.getFieldIndex(mapColumn);
        this.declared = settings.fixedColumns().orElseThrow();
        this.declaredNames = new HashSet<>(declared.getFieldNames());
        this.declaredValues = ProjectedRowData.from(IntStream.range(0, input.getFieldCount())
                .filter(i -> i != mapPosition)
                .toArray());
        this.valueType = ((MapType) input.getTypeAt(mapPosition)).getValueType().copy(true);
        this.valueGetter = ArrayData.createElementGetter(valueType);
        this.schemas = schemas;
    }

    @Nullable
    MapData mapOf(RowData row) {
        return row.isNullAt(mapPosition) ? null : row.getMap(mapPosition);
    }

    @Nullable
    Object value(ArrayData values, int entry) {
        return valueGetter.getElementOrNull(values, entry);
    }

    /** Returns the row's declared columns followed by the values, in an object that the next call uses again. */
    RowData join(RowData row, RowData values) {
        expanded.replace(declaredValues.replaceRow(row), values).setRowKind(row.getRowKind());
        return expanded;
    }

    int count() {
        return fields.size();
    }

    /** Returns the declared columns, then the keys in the order in which they appeared. */
    RowType rowType() {
        return rowType(IntStream.range(0, count()).boxed().toList());
    }

    /** Returns the declared columns, then the keys at these places. */
    RowType rowType(List<Integer> places) {
        List<RowType.RowField> all = new ArrayList<>(declared.getFields());
        places.forEach(place -> all.add(fields.get(place)));
        return new RowType(false, all);
    }

    void clear() {
        columnByKey.clear();
        columnByStoredName.clear();
        fields.clear();
    }

    /**
     * Returns each entry's place among the keys, in an array that the next call uses again.
     *
     * @throws RejectedRecordException if a key cannot be a column; none of the map's keys is added then
     */
    int[] columnsOf(@Nullable MapData map) {
        if (map == null) {
            return columns;
        }
        ArrayData keys = map.keyArray();
        if (columns.length < keys.size()) {
            columns = new int[2 * keys.size()];
        }
        maps++;
        for (int i = 0; i < keys.size(); i++) {
            Integer column = keys.isNullAt(i) ? null : columnByKey.get(keys.getString(i));
            if (column == null) {
                addNewKeys(keys);
                return columnsOf(map);
            }
            if (lastSeenIn[column] == maps) {
                // Two keys name one column. The slower check finds out which, and rejects the map.
                addNewKeys(keys);
            }
            lastSeenIn[column] = maps;
            columns[i] = column;
        }
        return columns;
    }

    private void addNewKeys(ArrayData keys) {
        Set<String> names = new LinkedHashSet<>();
        for (int i = 0; i < keys.size(); i++) {
            if (keys.isNullAt(i)) {
                throw rejected("a NULL key");
            }
            String name = name(keys.getString(i));
            if (!names.add(name)) {
                throw rejected("the key '" + name + "' twice");
            }
        }
        Map<String, String> keyByStoredName = new LinkedHashMap<>();
        RowType storedDeclared = schemas.follow(declared).stored();
        List<RowType.RowField> added = new ArrayList<>();
        for (String name : names) {
            RowType.RowField stored = schemas.follow(new RowType(List.of(new RowType.RowField(name, valueType))))
                    .stored()
                    .getFields()
                    .get(0);
            String other = keyByStoredName.put(stored.getName(), name);
            if (other != null) {
                throw rejected("the keys '" + other + "' and '" + name + "', which since a rename mean one column");
            }
            if (!columnByStoredName.containsKey(stored.getName())) {
                if (storedDeclared.getFieldIndex(stored.getName()) >= 0) {
                    throw rejected("the key '" + name + "', which since a rename is also a column of the input");
                }
                added.add(stored);
            }
        }
        schemas.admit(new RowType(false, added));
        keyByStoredName.forEach((stored, name) -> {
            if (columnByStoredName.putIfAbsent(stored, fields.size()) == null) {
                fields.add(new RowType.RowField(name, valueType));
            }
            columnByKey.put(StringData.fromString(name), columnByStoredName.get(stored));
        });
        if (lastSeenIn.length < fields.size()) {
            lastSeenIn = new long[2 * fields.size()];
        }
    }

    private String name(StringData key) {
        byte[] bytes = key.toBytes();
        if (bytes.length > MAX_KEY_BYTES) {
            throw rejected("a key of " + bytes.length + " bytes, and the limit is " + MAX_KEY_BYTES);
        }
        if (!Utf8Codec.isValid(ByteBuffer.wrap(bytes))) {
            throw rejected("a key that is not valid UTF-8, '" + key + "'");
        }
        String name = new String(bytes, StandardCharsets.UTF_8);
        if (!name.equals(key.toString())) {
            throw rejected("a key that is not valid Unicode, '" + name + "'");
        }
        if (name.isBlank()) {
            throw rejected("a key that is empty or blank");
        }
        if (name.indexOf('\0') >= 0) {
            throw rejected("a key with a NUL character, '" + name.replace("\0", "\\0") + "'");
        }
        if (name.indexOf('`') >= 0) {
            throw rejected("a key with a backtick, '" + name + "', with which Lance could not scan the table");
        }
        if (declaredNames.contains(name)) {
            throw rejected("the key '" + name + "', which is also a column of the input");
        }
        return name;
    }

    private RejectedRecordException rejected(String what) {
        return new RejectedRecordException("The map '" + mapColumn + "' has " + what
                + ", so it cannot become columns. Rename or remove the key before the sink.");
    }
}
