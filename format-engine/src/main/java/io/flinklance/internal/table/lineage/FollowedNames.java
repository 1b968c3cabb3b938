package io.flinklance.internal.table.lineage;

import io.flinklance.internal.connector.model.ColumnNames;
import io.flinklance.internal.connector.model.Fate;
import io.flinklance.internal.connector.model.FieldName;
import io.flinklance.internal.connector.model.WriterInput;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.log.TimeSearch;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The table that a writer is bound to, and the names that no longer mean the column which has them now. A name means
 * the first column that had it since the writer began. That follows from the table's history alone, so all writers of
 * a job agree on it, whichever records each has seen.
 *
 * @param seen null until there is a table
 * @param schema of the version that was seen
 * @param dataFiles some files of that version, which can show that a field id was not reused once the history is gone
 * @param former the names that were renamed away or dropped, under the field ids of that version
 */
public record FollowedNames(
        @Nullable TableMark seen, LanceSchema schema, List<String> dataFiles, Map<FieldName, Fate> former)
        implements ColumnNames {
    public static final FollowedNames NO_TABLE =
            new FollowedNames(null, new LanceSchema(List.of()), List.of(), Map.of());

    /** Binds a writer whose names were given at that time. */
    public static FollowedNames asOf(Instant time, TableContext table, @Nullable Manifest newest) {
        if (newest == null) {
            return NO_TABLE;
        }
        // A version from the future was stamped by another clock, and so were all after it.
        if (!newest.timestamp().isAfter(time) || newest.timestamp().isAfter(Instant.now())) {
            return at(newest, Map.of());
        }
        List<ManifestLocation> versions = table.log().all().stream()
                .filter(at -> at.version() <= newest.version())
                .toList();
        Function<ManifestLocation, Instant> timeOf =
                at -> table.history().tryLoad(at).map(Manifest::timestamp).orElse(Instant.EPOCH);
        List<ManifestLocation> earlier =
                new TimeSearch(table.history(), versions, timeOf).within(null, time.plusNanos(1));
        if (earlier.isEmpty()) {
            return NO_TABLE;
        }
        long last = earlier.get(earlier.size() - 1).version();
        // A version whose successor has expired may be long out of date, and kept only by a tag or a view.
        long first = versions.stream().anyMatch(at -> at.version() == last + 1) ? last : last + 1;
        Stream<ManifestLocation> later = versions.stream().filter(at -> at.version() >= first);
        return at(
                later.flatMap(at -> table.history().tryLoad(at).stream())
                        .findFirst()
                        .orElse(newest),
                Map.of());
    }

    public static FollowedNames at(Manifest manifest, Map<FieldName, Fate> former) {
        List<Fragment> fragments = manifest.fragments().listed();
        List<String> files = fragments.isEmpty()
                ? List.of()
                : Stream.of(fragments.get(0), fragments.get(fragments.size() - 1))
                        .flatMap(fragment -> fragment.rootFiles().stream().limit(1))
                        .map(DataFile::path)
                        .toList();
        return new FollowedNames(TableMark.of(manifest), manifest.schema(), files, Map.copyOf(former));
    }

    /**
     * The names in a later version.
     *
     * @param mayGain whether the input can have a field that this schema lacks, which may have come and gone since
     * @throws io.flinklance.internal.connector.model.TableReplacedException if that is a version of another table
     */
    public FollowedNames in(TableContext table, @Nullable Manifest newest, WriterInput input, boolean mayGain) {
        if (seen != null) {
            seen.requireSameTable(table, newest);
        }
        return newest == null ? this : at(newest, new FormerNames(table, this, newest, input, mayGain).follow());
    }

    /** The names for a job whose declaration has changed, and may have been written for the table as it is now. */
    public FollowedNames redeclared(WriterInput input) {
        Map<FieldName, Fate> kept = new HashMap<>(former);
        kept.entrySet()
                .removeIf(entry ->
                        !input.mayHave(entry.getKey()) || isRedeclared(entry.getKey(), entry.getValue(), input));
        return new FollowedNames(seen, schema, dataFiles, Map.copyOf(kept));
    }

    private boolean isRedeclared(FieldName name, Fate fate, WriterInput input) {
        if (fate instanceof Fate.Kept kept && name.parentId() == FieldName.TABLE) {
            return input.declared().contains(nameOf(kept));
        }
        return field(name) != null;
    }

    /**
     * What became of the field that a writer meant, which took it for a new one. It is null if the name means what it says:
     * the writer also has a renamed field under its new name, or gives a dropped one's name to another type.
     */
    public @Nullable Fate fateOfNew(LanceField written, int parentId, List<LanceField> siblings) {
        FieldName name = new FieldName(parentId, written.name());
        Fate fate = former.get(name);
        if (fate instanceof Fate.Kept kept) {
            String newName = nameOf(kept);
            boolean hasNewName =
                    siblings.stream().anyMatch(sibling -> sibling.name().equals(newName));
            return hasNewName && !former.containsKey(new FieldName(parentId, newName)) ? null : fate;
        }
        if (fate instanceof Fate.Dropped dropped) {
            LanceField namesake = field(name);
            boolean isAnother = namesake == null
                    ? !dropped.type().equals(written.type())
                    : siblings.stream()
                            .noneMatch(sibling -> new Fate.Kept(namesake.id())
                                    .equals(former.get(new FieldName(parentId, sibling.name()))));
            return isAnother ? null : fate;
        }
        return fate;
    }

    @Override
    public @Nullable LanceField field(FieldName name) {
        return fieldIn(schema, name);
    }

    @Override
    public String nameOf(Fate.Kept kept) {
        return schema.fieldById(kept.fieldId()).orElseThrow().name();
    }

    static @Nullable LanceField fieldIn(LanceSchema schema, FieldName name) {
        return (name.parentId() == FieldName.TABLE
                        ? schema.field(name.name())
                        : schema.fieldById(name.parentId()).flatMap(parent -> parent.child(name.name())))
                .orElse(null);
    }
}
