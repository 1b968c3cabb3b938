package io.flinklance.internal.table.lineage;

import io.flinklance.internal.connector.model.Fate;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.Transaction;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The change of a schema between two versions with no kept version between them. Ids alone do not tell what became of
 * a field: stock Lance reuses those of dropped columns, gives a cast column a new one, and restarts them on overwrite.
 *
 * @param keptItsId whether a field's id surely was not given to another field
 * @param restoredIds of a restore, the ids that mean the same field on both sides of it
 * @param wasCalled whether the field with an id has had a name before
 */
public record SchemaStep(
        Kind kind,
        long from,
        long to,
        LanceSchema before,
        LanceSchema after,
        Predicate<LanceField> keptItsId,
        Set<Integer> restoredIds,
        BiPredicate<String, Integer> wasCalled) {
    /** What the commit can have done to field ids. */
    public enum Kind {
        /** Fields were added, renamed or dropped, and those that stay have their ids. */
        EDIT,
        /** As an edit, but a field may also have been cast. */
        MERGE,
        OVERWRITE,
        RESTORE,
        /** The history that would tell has expired. */
        UNKNOWN
    }

    /** @param newest the newer version, or any after it */
    public static Kind kindOf(TableContext table, long from, long to, Manifest newest) {
        Optional<Transaction> transaction = to == from + 1
                ? table.history().tryLoad(table.log().expected(to)).flatMap(table.history()::transaction)
                : Optional.empty();
        if (transaction.isEmpty()) {
            ColumnGroups groups = newest.groups();
            return groups != null && groups.stableIdsSince() <= from ? Kind.EDIT : Kind.UNKNOWN;
        }
        return switch (transaction.get().kind()) {
            case OVERWRITE -> Kind.OVERWRITE;
            case RESTORE -> Kind.RESTORE;
            case MERGE -> transaction.get().isGrouped() ? Kind.EDIT : Kind.MERGE;
            default -> Kind.EDIT;
        };
    }

    public static boolean isUnchangedIn(LanceSchema schema, LanceField field) {
        return schema.fieldById(field.id())
                .filter(now -> now.name().equals(field.name()) && now.type().equals(field.type()))
                .isPresent();
    }

    /** By the older ids. A field that an overwrite or a restore has left out has none, since nobody dropped it. */
    Map<Integer, Fate> fates() {
        Map<Integer, Fate> fates = new HashMap<>();
        match(before.fields(), after.fields(), true, fates);
        return fates;
    }

    private void match(List<LanceField> olds, List<LanceField> news, boolean named, Map<Integer, Fate> fates) {
        Map<Integer, LanceField> byId = news.stream().collect(Collectors.toMap(LanceField::id, Function.identity()));
        Map<String, LanceField> byName = news.stream()
                .collect(Collectors.toMap(LanceField::name, Function.identity(), (first, second) -> first));
        for (int i = 0; i < olds.size(); i++) {
            LanceField old = olds.get(i);
            LanceField inItsPlace = i < news.size() ? news.get(i) : null;
            Fate fate = named
                    ? fateOf(old, byId.get(old.id()), byName.get(old.name()), inItsPlace)
                    : inItsPlace == null ? null : new Fate.Kept(inItsPlace.id());
            if (fate != null) {
                fates.put(old.id(), fate);
            }
            if (fate instanceof Fate.Kept kept && !old.children().isEmpty()) {
                match(
                        old.children(),
                        after.fieldById(kept.fieldId()).orElseThrow().children(),
                        old.isStruct(),
                        fates);
            }
        }
    }

    private @Nullable Fate fateOf(
            LanceField old,
            @Nullable LanceField sameId,
            @Nullable LanceField namesake,
            @Nullable LanceField inItsPlace) {
        if (kind == Kind.RESTORE
                && sameId != null
                && (restoredIds.contains(old.id()) || wasCalled.test(sameId.name(), old.id()))) {
            return new Fate.Kept(old.id());
        }
        if (kind == Kind.OVERWRITE || kind == Kind.RESTORE) {
            return namesake == null ? null : new Fate.Kept(namesake.id());
        }
        if (sameId != null) {
            return kind != Kind.UNKNOWN || sameId.name().equals(old.name()) || wasNotReused(old)
                    ? new Fate.Kept(old.id())
                    : expired();
        }
        if (namesake != null && isNew(namesake)) {
            return new Fate.Kept(namesake.id());
        }
        if (kind != Kind.EDIT && inItsPlace != null && isNew(inItsPlace) && namesake == null) {
            return kind == Kind.UNKNOWN
                    ? expired()
                    : new Fate.Untraceable("version " + to + " replaced it with '" + inItsPlace.name()
                            + "', as a cast with a rename does");
        }
        return new Fate.Dropped(old.type(), !old.children().isEmpty());
    }

    /** A new field's id is above all that are in use, so a higher id that has stayed shields the lower ones. */
    private boolean wasNotReused(LanceField old) {
        return keptItsId.test(old)
                || before.fields().stream().anyMatch(other -> other.id() > old.id() && isUnchangedIn(after, other));
    }

    private boolean isNew(LanceField field) {
        return before.fieldById(field.id()).isEmpty();
    }

    private Fate expired() {
        return new Fate.Untraceable(
                "it changed between versions " + from + " and " + to + ", and the history that tells how has expired");
    }
}
