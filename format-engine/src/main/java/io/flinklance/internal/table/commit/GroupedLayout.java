package io.flinklance.internal.table.commit;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.group.GroupPlan;
import io.flinklance.internal.table.group.GroupSpec;
import io.flinklance.internal.table.group.GroupWriter;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FileLayout;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.FragmentSet;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Turns a draft's flat edits into the grouped layout. Edits always land in the root, whose entries
 * win over a group's; finishing moves the entries of some groups out of it. A fill moves its own
 * group, bulk work and folds move all, and an append moves none.
 */
final class GroupedLayout {
    /** The root entries of grouped columns, called the tail, may add this much to every commit and poll. */
    private static final long MAX_TAIL_BYTES = 128 << 10;
    /** The encoded size of an entry besides its path. */
    private static final int ENTRY_OVERHEAD = 16;
    /** Each field of a distinct layout counts far more than it stores, which bounds its decoded size too. */
    private static final double LAYOUT_BYTES_PER_FIELD = 0.25;

    private static final int BULK_FRAGMENTS = 1000;

    private final TableContext table;
    private final @Nullable Manifest origin;
    private final long version;
    private final Set<FileLayout> fills = new HashSet<>();
    private final Set<Integer> movedColumns = new HashSet<>();
    private @Nullable GroupPlan plan;
    private @Nullable GroupSpec preferred;
    private long stableIdsSince;
    private int usedFieldIds = -1;
    private boolean foldAll;

    GroupedLayout(TableContext table, @Nullable Manifest origin, long version) {
        this.table = table;
        this.origin = origin;
        this.version = version;
        this.stableIdsSince = version;
        ColumnGroups groups = origin == null ? null : origin.groups();
        if (groups != null) {
            plan = new GroupPlan(groups.refs(), groups.nextGroupId(), version);
            stableIdsSince = groups.stableIdsSince();
        }
    }

    static GroupedLayout restoring(TableContext table, Manifest earlier, Manifest newest) {
        GroupedLayout layout = new GroupedLayout(table, earlier, newest.version() + 1);
        layout.stableIdsSince = layout.version;
        layout.usedFieldIds = newest.maxFieldId();
        return layout;
    }

    static boolean needsFold(Manifest manifest) {
        ColumnGroups groups = manifest.groups();
        if (groups == null) {
            return false;
        }
        Map<FileLayout, Long> entryBytes = new HashMap<>();
        for (Fragment fragment : manifest.fragments()) {
            for (DataFile file : fragment.rootFiles()) {
                entryBytes.merge(file.layout(), (long) file.path().length() + ENTRY_OVERHEAD, Long::sum);
            }
        }
        ToDoubleFunction<FileLayout> bytes =
                layout -> entryBytes.getOrDefault(layout, 0L) + layout.size() * LAYOUT_BYTES_PER_FIELD;
        if (entryBytes.keySet().stream().mapToDouble(bytes).sum() <= MAX_TAIL_BYTES) {
            return false;
        }
        Set<Integer> grouped = fieldIds(groups.refs(), manifest.schema());
        return entryBytes.keySet().stream()
                        .filter(layout -> layout.holdsAny(grouped::contains))
                        .mapToDouble(bytes)
                        .sum()
                > MAX_TAIL_BYTES;
    }

    void prefer(GroupSpec spec) {
        preferred = spec;
        plan = planOrEmpty();
    }

    private GroupPlan planOrEmpty() {
        return plan == null ? new GroupPlan(List.of(), 0, version) : plan;
    }

    void startAfresh() {
        foldAll = true;
        GroupPlan groups = planOrEmpty();
        groups.refs().forEach(group -> groups.update(group.withManifest("", 0).withContentRevision(version)));
    }

    void filled(FileLayout layout) {
        fills.add(layout);
    }

    void rewritten(FileLayout layout) {
        fills.add(layout);
    }

    boolean takesOverlays() {
        return plan != null;
    }

    void foldAll() {
        foldAll = true;
    }

    /** Returns false if every column already is where the spec puts it. */
    boolean regroup(GroupSpec spec, LanceSchema schema, FragmentSet.Editor fragments) {
        boolean wasFlat = plan == null;
        GroupPlan groups = planOrEmpty();
        plan = groups;
        if (spec.isAuto()) {
            Set<Integer> grouped = groups.groupedColumns();
            List<Integer> free = schema.fields().stream()
                    .map(LanceField::id)
                    .filter(id -> !grouped.contains(id))
                    .toList();
            groups.addToAutomatic(free);
            movedColumns.addAll(free);
        }
        spec.named().forEach((name, columns) -> {
            List<Integer> moving = new ArrayList<>(
                    columns.stream().map(c -> schema.requireField(c).id()).toList());
            groups.find(name).ifPresent(group -> moving.removeAll(group.columnIds()));
            moveToRoot(groups, new HashSet<>(moving), schema, fragments);
            groups.addToNamed(name, moving);
            movedColumns.addAll(moving);
        });
        return wasFlat || !movedColumns.isEmpty();
    }

    /** Returns false if the table is flat already. */
    boolean ungroup(List<String> names, LanceSchema schema, FragmentSet.Editor fragments) {
        if (plan == null && names.isEmpty()) {
            return false;
        }
        GroupPlan groups = planOrEmpty();
        Set<Integer> columns = new HashSet<>();
        for (String name : names) {
            GroupRef group = groups.find(name)
                    .orElseThrow(() ->
                            new SchemaMismatchException(table.uri() + " has no group '" + name + "'. Its groups are "
                                    + groups.refs().stream().map(GroupRef::name).toList() + "."));
            columns.addAll(group.columnIds());
        }
        if (names.isEmpty()) {
            schema.fields().forEach(column -> columns.add(column.id()));
            plan = null;
        }
        moveToRoot(groups, columns, schema, fragments);
        return true;
    }

    private void moveToRoot(
            GroupPlan groups, Set<Integer> columnIds, LanceSchema schema, FragmentSet.Editor fragments) {
        if (origin != null && origin.groups() != null && !columnIds.isEmpty()) {
            LanceSchema moving = schema.retain(column -> columnIds.contains(column.id()));
            FileResolver resolver = table.resolver(origin, moving);
            UnaryOperator<List<DataFile>> others = DataFile.narrowing(
                    id -> moving.fieldById(id).isEmpty() && schema.fieldById(id).isPresent());
            for (Fragment fragment : fragments.result()) {
                List<DataFile> files = new ArrayList<>(others.apply(fragment.rootFiles()));
                files.addAll(resolver.filesOf(fragment));
                if (files.isEmpty() && plan == null) {
                    files.add(FragmentWriter.writeNulls(table, origin, fragment.physicalRows()));
                }
                fragments.replace(fragment.withRootFiles(files));
            }
        }
        groups.remove(columnIds::contains);
    }

    /** The fragments with the entries that stay in the root, and the groups, which are null for a flat table. */
    record ArrangedFiles(FragmentSet fragments, @Nullable ColumnGroups groups) {}

    /** Writes the group manifests that this version changes. */
    ArrangedFiles finish(LanceSchema schema, FragmentSet edited, int added, int maxFieldId, StagedObjects staged) {
        GroupPlan groups = plan;
        boolean sameSchema = origin != null && origin.schema().equals(schema);
        if (groups == null) {
            return new ArrangedFiles(sameSchema ? edited : dropUnusedEntries(schema, edited, true), null);
        }
        FragmentSet fragments = edited;
        Set<Integer> filledIds =
                fills.stream().flatMap(fill -> fill.fieldIds().boxed()).collect(Collectors.toSet());
        if (!sameSchema) {
            groups.remove(id -> schema.fieldById(id).isEmpty());
            placeNewColumns(groups, schema, filledIds);
            if (origin != null
                    && origin.schema().fields().stream()
                            .anyMatch(c -> schema.fieldById(c.id()).isEmpty())) {
                fragments = dropUnusedEntries(schema, fragments, false);
            }
        }
        List<GroupRef> folded = new ArrayList<>();
        for (GroupRef group : groups.refs()) {
            boolean touched = !Collections.disjoint(movedColumns, group.columnIds())
                    || (!filledIds.isEmpty() && !Collections.disjoint(filledIds, group.fieldIds(schema)));
            if (touched || foldAll || added > BULK_FRAGMENTS) {
                folded.add(touched ? group.withContentRevision(version) : group);
            }
        }
        if (!folded.isEmpty()) {
            fragments = fold(groups, folded, schema, fragments, staged);
        }
        int used = origin == null ? usedFieldIds : Math.max(usedFieldIds, origin.maxFieldId());
        int highest = Math.max(used, Math.max(maxFieldId, schema.maxFieldId()));
        return new ArrangedFiles(
                fragments, new ColumnGroups(groups.refs(), highest, groups.nextGroupId(), stableIdsSince));
    }

    private void placeNewColumns(GroupPlan groups, LanceSchema schema, Set<Integer> filledIds) {
        Map<String, LanceField> fresh = new LinkedHashMap<>();
        schema.fields().stream()
                .filter(column ->
                        origin == null || origin.schema().fieldById(column.id()).isEmpty())
                .forEach(column -> fresh.put(column.name(), column));
        Map<String, List<String>> named = preferred == null ? Map.of() : preferred.named();
        named.forEach((group, columns) -> {
            if (origin == null) {
                columns.forEach(schema::requireField);
            }
            List<Integer> ids = columns.stream()
                    .map(fresh::remove)
                    .filter(Objects::nonNull)
                    .map(LanceField::id)
                    .toList();
            if (!ids.isEmpty()) {
                groups.addToNamed(group, ids);
            }
        });
        if (origin == null && !named.isEmpty()) {
            return;
        }
        List<Integer> filled = new ArrayList<>();
        List<Integer> ingested = new ArrayList<>();
        for (LanceField column : fresh.values()) {
            (Arrays.stream(column.allIds()).anyMatch(filledIds::contains) ? filled : ingested).add(column.id());
        }
        groups.addToAutomatic(ingested);
        if (!filled.isEmpty()) {
            groups.addToFilled(filled);
        }
    }

    private FragmentSet fold(
            GroupPlan groups, List<GroupRef> folded, LanceSchema schema, FragmentSet fragments, StagedObjects staged) {

        GroupWriter writer = new GroupWriter(table.groupManifests(), staged::put);
        folded.forEach(group -> groups.update(writer.write(group, schema, fragments)));

        Set<Integer> moved = fieldIds(folded, schema);
        UnaryOperator<List<DataFile>> rest = DataFile.narrowing(
                id -> !moved.contains(id) && schema.fieldById(id).isPresent());
        return fragments.map(f -> f.rootFiles().isEmpty() ? f : f.withRootFiles(rest.apply(f.rootFiles())));
    }

    /** Lets cleanup remove the files of dropped columns. Lance cannot scan a flat fragment with no entry at all. */
    private static FragmentSet dropUnusedEntries(LanceSchema schema, FragmentSet fragments, boolean flat) {
        Map<FileLayout, Boolean> used = new HashMap<>();
        Predicate<DataFile> isUsed = file -> used.computeIfAbsent(
                file.layout(),
                layout -> layout.holdsAny(id -> schema.fieldById(id).isPresent()));
        return fragments.map(fragment -> {
            List<DataFile> kept = fragment.rootFiles().stream().filter(isUsed).toList();
            return (flat && kept.isEmpty())
                            || kept.size() == fragment.rootFiles().size()
                    ? fragment
                    : fragment.withRootFiles(kept);
        });
    }

    private static Set<Integer> fieldIds(List<GroupRef> groups, LanceSchema schema) {
        return groups.stream().flatMap(group -> group.fieldIds(schema).stream()).collect(Collectors.toSet());
    }
}
