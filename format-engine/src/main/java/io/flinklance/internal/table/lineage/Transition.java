package io.flinklance.internal.table.lineage;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.Transaction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Two versions with no kept version between them, and what is known of the commit that made the newer one. */
public final class Transition {
    /** Fragments that compaction replaced, and those that hold their live rows in the same order. */
    record Compaction(List<Fragment> sources, List<Fragment> results) {}

    private final TableContext table;
    private final Manifest before;
    private final Manifest after;
    private boolean transactionLoaded;
    private @Nullable Transaction transaction;
    private @Nullable List<FileResolver> resolvers;

    public Transition(TableContext table, Manifest before, Manifest after) {
        this.table = table;
        this.before = before;
        this.after = after;
    }

    public Manifest before() {
        return before;
    }

    public Manifest after() {
        return after;
    }

    /** Whether versions between the two have expired. */
    public boolean isGap() {
        return after.version() > before.version() + 1;
    }

    /** It is empty across a gap, where it would tell of the last commit only. */
    Optional<Transaction> transaction() {
        if (!transactionLoaded && !isGap()) {
            transaction = table.history().transaction(after).orElse(null);
            transactionLoaded = true;
        }
        return Optional.ofNullable(transaction);
    }

    public CommitEffect effect() {
        return transaction().map(CommitEffect::of).orElse(CommitEffect.UNKNOWN);
    }

    SchemaTransition ofSchemas() {
        return new SchemaTransition(table, VersionSchema.of(before), VersionSchema.of(after), after);
    }

    /** Finds a column of the older version that was dropped, renamed or retyped, or has a field that was. */
    public Optional<LanceField> firstChangedColumn() {
        SchemaTransition schemas = ofSchemas();
        return before.schema().fields().stream()
                .filter(column -> !schemas.leavesAlone(column))
                .findFirst();
    }

    /** Whether two fragments, one of each version, have the same row at every offset. */
    public boolean isSameFragment(Fragment older, Fragment newer) {
        return older.id() == newer.id()
                && older.physicalRows() == newer.physicalRows()
                && (after.hasStableIdsSince(before.version())
                        || shareAFile(older.rootFiles(), newer.rootFiles())
                        || effect().isEdit()
                        || restoresWithStableIds()
                        || shareAGroupedFile(older, newer));
    }

    private boolean restoresWithStableIds() {
        return effect() == CommitEffect.RESTORE
                && before.hasStableIdsSince(transaction().orElseThrow().restoredVersion());
    }

    /** This may load the manifests of all groups, so it is asked last. */
    private boolean shareAGroupedFile(Fragment older, Fragment newer) {
        if (resolvers == null) {
            resolvers = List.of(table.resolver(before, before.schema()), table.resolver(after, after.schema()));
        }
        return shareAFile(resolvers.get(0).filesOf(older), resolvers.get(1).filesOf(newer));
    }

    private static boolean shareAFile(List<DataFile> files, List<DataFile> others) {
        for (DataFile file : files) {
            for (DataFile other : others) {
                if (file.isSameFileAs(other)) {
                    return true;
                }
            }
        }
        return false;
    }

    /** The compactions that the transaction names, less those that the manifests contradict. */
    List<Compaction> compactions() {
        List<Transaction.RewriteGroup> groups =
                transaction().map(Transaction::rewriteGroups).orElse(List.of());
        if (groups.isEmpty()) {
            return List.of();
        }
        Map<String, Fragment> older = byFirstFile(before);
        Map<String, Fragment> newer = byFirstFile(after);
        List<Compaction> compactions = new ArrayList<>();
        for (Transaction.RewriteGroup group : groups) {
            List<Fragment> sources = find(group.before(), before, older);
            List<Fragment> results = find(group.after(), after, newer);
            if (sources.size() == group.before().size()
                    && results.size() == group.after().size()
                    && liveRows(sources) == liveRows(results)) {
                compactions.add(new Compaction(sources, results));
            }
        }
        return compactions;
    }

    private static Map<String, Fragment> byFirstFile(Manifest manifest) {
        Map<String, Fragment> fragments = new HashMap<>();
        for (Fragment fragment : manifest.fragments()) {
            if (!fragment.rootFiles().isEmpty()) {
                fragments.putIfAbsent(fragment.rootFiles().get(0).path(), fragment);
            }
        }
        return fragments;
    }

    /** A transaction may list a fragment without its files, or a new one with 0 for the id that the commit assigned. */
    private List<Fragment> find(List<Fragment> listed, Manifest manifest, Map<String, Fragment> byFirstFile) {
        return listed.stream()
                .map(fragment -> fragment.rootFiles().isEmpty()
                        ? manifest.fragment(fragment.id())
                        : byFirstFile.getOrDefault(
                                fragment.rootFiles().get(0).path(),
                                fragment.id() == 0 && manifest == after ? null : manifest.fragment(fragment.id())))
                .filter(Objects::nonNull)
                .toList();
    }

    private static long liveRows(List<Fragment> fragments) {
        return fragments.stream().mapToLong(Fragment::liveRows).sum();
    }

    /** Names the commit as the subject of a sentence. */
    public String describe() {
        return describe(table, before.version(), after.version(), transaction());
    }

    static String describe(TableContext table, long from, long to, Optional<Transaction> transaction) {
        return to > from + 1
                ? "Versions " + (from + 1) + " to " + to + " of " + table.uri() + ", of which only the last is kept,"
                : "Version " + to + " of " + table.uri()
                        + transaction
                                .map(known -> " (" + known.operation() + ")")
                                .orElse("");
    }
}
