package io.flinklance.sink.internal.columns;

import io.flinklance.SchemaMismatchException;
import io.flinklance.common.internal.types.FlinkTypes;
import io.flinklance.common.internal.types.TypeFit;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.group.GroupSpec;
import io.flinklance.internal.table.maintenance.compact.TableCompression;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.sink.internal.LanceSinkOptions;
import io.flinklance.sink.internal.SinkSettings;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Applies the options that describe a table: to a new one as choices, to an existing one as checks. */
public final class TableSetup {
    private TableSetup() {}

    /** The newest version, once it is known to suit the settings; null if there is no table. */
    public static @Nullable Manifest load(TableContext table, SinkSettings settings) {
        Manifest manifest = table.history().newest().orElse(null);
        if (manifest == null) {
            return null;
        }
        manifest.requireWritable(table.uri());
        FileVersion version = table.requireReadable(manifest);
        if (settings.find(LanceSinkOptions.FILE_VERSION).isPresent() && settings.fileVersionOfNewTable() != version) {
            throw conflict(table, LanceSinkOptions.FILE_VERSION.key(), "has file version " + version.text());
        }
        if (settings.get(LanceSinkOptions.STABLE_ROW_IDS) && !manifest.hasStableRowIds()) {
            throw conflict(table, LanceSinkOptions.STABLE_ROW_IDS.key(), "was created without them");
        }
        return manifest;
    }

    /**
     * Checked only when a job starts without state, so that the layout can be changed beside a job
     * that runs.
     */
    public static void requireLayout(@Nullable Manifest manifest, TableContext table, SinkSettings settings) {
        if (manifest != null) {
            settings.columnGroups().ifPresent(spec -> spec.requireSameLayout(manifest, table.uri()));
        } else if (settings.find(LanceSinkOptions.EXPAND_COLUMN).isEmpty()) {
            settings.fixedType().ifPresent(type -> requireListedColumns(type, settings));
        }
    }

    public static void requireVectorSizes(
            @Nullable Manifest manifest, SinkSettings settings, Map<String, Integer> sizes) {
        if (manifest != null) {
            TypeFit.checkVectorSizes(manifest.schema(), sizes);
        }
        if (settings.find(LanceSinkOptions.EXPAND_COLUMN).isEmpty()) {
            settings.fixedType().ifPresent(type -> requireVectorColumns(manifest, type, sizes));
        }
    }

    /** Under a misspelt name, a new column would become a plain list for good, which Lance cannot index. */
    private static void requireVectorColumns(@Nullable Manifest manifest, RowType type, Map<String, Integer> given) {
        Predicate<String> isNew =
                column -> manifest == null || manifest.schema().indexOf(column) < 0;
        Map<String, Integer> sizes = new TreeMap<>(given);
        sizes.keySet().removeIf(path -> !isNew.test(columnOf(path)));
        if (sizes.isEmpty() || type.getFieldNames().stream().noneMatch(isNew)) {
            return;
        }
        List<String> named = sizes.keySet().stream().map(TableSetup::columnOf).toList();
        List<RowType.RowField> columns = type.getFields().stream()
                .filter(field -> named.contains(field.getName()))
                .toList();
        // Fails on a size that applies to no array.
        FlinkTypes.toLance(new RowType(columns), sizes);
    }

    private static String columnOf(String path) {
        return path.split("\\.", -1)[0];
    }

    private static void requireListedColumns(RowType type, SinkSettings settings) {
        Set<String> names = new HashSet<>(type.getFieldNames());
        settings.columnGroups().stream()
                .flatMap(spec -> spec.named().values().stream())
                .flatMap(List::stream)
                .filter(column -> !names.contains(column))
                .findFirst()
                .ifPresent(column -> {
                    throw new SchemaMismatchException("'column-groups' lists the column '" + column
                            + "', which the input lacks. Correct the name, or leave it out.");
                });
    }

    /** Makes the draft a new table without columns, unless there is a table. */
    public static void createIfMissing(Draft draft, SinkSettings settings, FileVersion version) {
        if (draft.exists() || draft.startsAfresh()) {
            return;
        }
        draft.startAfresh(version);
        if (settings.get(LanceSinkOptions.STABLE_ROW_IDS)) {
            draft.enableStableRowIds();
        }
    }

    /** Tells whoever compacts the table how to compress it. Never makes a version by itself. */
    private static void recordCompression(Draft draft, SinkSettings settings) {
        String scheme = settings.find(LanceSinkOptions.COMPRESSION).orElse(null);
        Integer level = settings.find(LanceSinkOptions.COMPRESSION_LEVEL).orElse(null);
        if (scheme != null && draft.isEdited()) {
            TableCompression.record(draft, scheme, level);
        }
    }

    /** Ends a commit's edits with those that the table's options ask for. */
    public static void finishCommit(Draft draft, SinkSettings settings) {
        recordCompression(draft, settings);
        groupNewColumns(draft, settings);
    }

    /** Puts the draft's new columns where {@code column-groups} lists them. Others may not have appeared yet. */
    private static void groupNewColumns(Draft draft, SinkSettings settings) {
        GroupSpec spec = settings.columnGroups().orElse(null);
        if (spec == null
                || !draft.isEdited()
                || (draft.exists() && (spec.isAuto() || draft.base().groups() == null))) {
            return;
        }
        Predicate<String> isNew = column -> draft.schema().indexOf(column) >= 0
                && !(draft.exists() && draft.base().schema().indexOf(column) >= 0);
        Map<String, List<String>> named = new LinkedHashMap<>();
        spec.named()
                .forEach((group, columns) ->
                        named.put(group, columns.stream().filter(isNew).toList()));
        draft.expectGroups(new GroupSpec(named));
    }

    private static SchemaMismatchException conflict(TableContext table, String option, String fact) {
        return new SchemaMismatchException("'" + option + "' conflicts with " + table.uri() + ", which " + fact
                + ". Remove the option, or write to a new table.");
    }
}
