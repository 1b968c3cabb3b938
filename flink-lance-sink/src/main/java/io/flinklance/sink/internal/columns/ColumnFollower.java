package io.flinklance.sink.internal.columns;

import io.flinklance.internal.connector.model.Fate;
import io.flinklance.internal.connector.model.FieldName;
import io.flinklance.internal.connector.model.TableReplacedException;
import io.flinklance.internal.connector.model.WriterInput;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.lineage.FollowedNames;
import io.flinklance.internal.table.lineage.StoredNames;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.sink.internal.AddressColumns;
import io.flinklance.sink.internal.LanceSinkOptions;
import io.flinklance.sink.internal.SinkSettings;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One subtask's view of the sink's table and of what the input's names mean there. Without state, a name means the
 * column that had it when the sink was built, so a subtask that starts late or starts again agrees with the others.
 */
public final class ColumnFollower {
    private static final Logger LOG = LoggerFactory.getLogger(ColumnFollower.class);
    private static final RowType NO_COLUMNS = new RowType(List.of());

    /** Others' expiry keeps the history for longer than this, or they would break every reader too. */
    private static final Duration IDLE_LOOK_INTERVAL = Duration.ofMinutes(1);

    private final TableContext table;
    private final SinkSettings settings;
    private final RowType declared;

    /** The declared columns that the sink may add to the table. */
    private final RowType addable;

    private final WriterInput input;
    private final Set<String> logged = new HashSet<>();
    private @Nullable FollowedNames names;
    private long seenAtNanos = System.nanoTime();

    public ColumnFollower(TableContext table, SinkSettings settings) {
        this.table = table;
        this.settings = settings;
        this.declared = settings.fixedColumns().orElse(NO_COLUMNS);
        boolean fills = settings.mode() == LanceSinkOptions.Mode.FILL_COLUMNS;
        this.addable = new RowType(declared.getFields().stream()
                .filter(field -> !(fills && AddressColumns.has(field.getName())))
                .toList());
        this.input = new WriterInput(
                Set.copyOf(declared.getFieldNames()),
                settings.fixedType().isEmpty()
                        || settings.find(LanceSinkOptions.EXPAND_COLUMN).isPresent(),
                outline(declared).hashCode());
    }

    /** Only names count, since Flink releases print types differently. */
    private static String outline(LogicalType type) {
        return (type instanceof RowType row ? row.getFieldNames().toString() : "")
                + type.getChildren().stream().map(ColumnFollower::outline).collect(Collectors.joining());
    }

    /**
     * Goes on from a checkpoint.
     *
     * @param mayMove whether the sink may start afresh if the table is another one than the checkpoint's
     */
    public void restore(StoredNames stored, @Nullable Manifest newest, boolean mayMove) {
        try {
            names = stored.restore(table, newest, input);
        } catch (TableReplacedException e) {
            if (!mayMove) {
                throw e;
            }
        }
    }

    /** Goes on from a version that the sink has written to, for a checkpoint that holds no names. */
    public void restore(Manifest written, @Nullable Manifest newest) {
        names = FollowedNames.at(written, Map.of())
                .in(table, newest, input, true)
                .redeclared(input);
        // The writers know nothing of these changes, so they would not log them.
        follow(declared);
    }

    /**
     * Catches up with the newest version.
     *
     * @throws TableReplacedException if the table is not the one that was seen before
     */
    public void see(@Nullable Manifest newest) {
        FollowedNames known = names == null ? FollowedNames.asOf(settings.builtAt(), table, newest) : names;
        names = known.in(table, newest, input, input.open() || lacksAny(known, addable, FieldName.TABLE));
        seenAtNanos = System.nanoTime();
    }

    /** Whether a subtask without rows should look at the table, before the history that it needs can expire. */
    public boolean isDueForALook() {
        return names == null
                || settings.find(LanceSinkOptions.RETENTION_VERSIONS).isPresent()
                || settings.find(LanceSinkOptions.RETENTION_TIME).isPresent()
                || System.nanoTime() - seenAtNanos > IDLE_LOOK_INTERVAL.toNanos();
    }

    private static boolean lacksAny(FollowedNames names, LogicalType type, int parentId) {
        if (type instanceof RowType row) {
            return row.getFields().stream().anyMatch(field -> {
                FieldName name = new FieldName(parentId, field.getName());
                LanceField stored = names.field(name);
                return !names.former().containsKey(name)
                        && (stored == null || lacksAny(names, field.getType(), stored.id()));
            });
        }
        List<LogicalType> inside = type.getChildren();
        LanceField element =
                names.schema().fieldById(parentId).map(FollowedType::elementOf).orElse(null);
        return element != null && !inside.isEmpty() && lacksAny(names, inside.get(inside.size() - 1), element.id());
    }

    /** As of the version that was seen last. */
    public FollowedNames names() {
        return names == null ? FollowedNames.NO_TABLE : names;
    }

    /** The type under the table's names, as of the version that was seen last. */
    public FollowedType follow(RowType type) {
        return FollowedType.of(type, names(), this::log);
    }

    private void log(String change) {
        if (logged.add(change)) {
            LOG.warn("In {}, {}.", table.uri(), change);
        }
    }

    /** The name that the input's column has in the table, unless it was dropped. */
    public String storedName(String column) {
        return names().former().get(new FieldName(FieldName.TABLE, column)) instanceof Fate.Kept kept
                ? names().nameOf(kept)
                : column;
    }

    /** The sizes that the options give, without those whose path no longer leads to the field that they were for. */
    public Map<String, Integer> vectorSizes() {
        Set<String> former =
                names().former().keySet().stream().map(FieldName::name).collect(Collectors.toSet());
        return settings.vectorSizes().entrySet().stream()
                .filter(size -> Arrays.stream(size.getKey().split("\\.", -1)).noneMatch(former::contains))
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** Null while the table has not been looked at. */
    public @Nullable StoredNames state() {
        return names == null ? null : StoredNames.of(names, input);
    }
}
