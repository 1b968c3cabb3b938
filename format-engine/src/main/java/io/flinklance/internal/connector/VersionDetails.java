package io.flinklance.internal.connector;

import io.flinklance.CorruptDataException;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.SystemIndices;
import io.flinklance.internal.table.manifest.Transaction;
import io.flinklance.internal.table.manifest.TransactionKind;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Describes one version to the other modules: its Lance schema, its files and the cost of its commit. */
public final class VersionDetails {
    private final TableContext table;
    final Manifest manifest;

    public record FragmentSummary(long id, long liveRows, long deletedRows, int fileCount, long dataBytes) {}

    public record FileSummary(long fragmentId, String path, long bytes, String fileVersion, String[] columns) {}

    public record GroupSummary(int id, String name, int manifestCount, long manifestBytes, String[] columns) {}

    /**
     * What a commit wrote, measured on the store.
     *
     * @param operation {@code Unknown} if the writer recorded none
     * @param metadataBytes the manifest, the transaction file and the new group manifests
     */
    public record CommitCost(String operation, long metadataBytes, int groupsWritten) {}

    VersionDetails(TableContext table, Manifest manifest) {
        this.table = table;
        this.manifest = manifest;
    }

    public long version() {
        return manifest.version();
    }

    public Instant timestamp() {
        return manifest.timestamp();
    }

    public FileVersion fileVersion() {
        return manifest.fileVersion();
    }

    /** Every Lance writer hands these entries on to the next version, so sinks keep their markers there. */
    public Map<String, String> config() {
        return manifest.config();
    }

    public boolean hasFragments() {
        return !manifest.fragments().isEmpty();
    }

    public LanceSchema schema() {
        return manifest.schema();
    }

    /** Counts the rows that a scan would give, and refuses a version that a scan would refuse for rows in a write-ahead log. */
    public long countRows() {
        SystemIndices.requireNoLoggedRows(manifest, table.uri());
        return manifest.rowCount();
    }

    public boolean hasStableRowIds() {
        return manifest.hasStableRowIds();
    }

    public Stream<FragmentSummary> fragments() {
        FileResolver resolver = table.resolver(manifest, schema());
        return manifest.fragments().stream().map(fragment -> {
            List<DataFile> files = resolver.filesOf(fragment);
            long bytes = files.stream().mapToLong(this::size).sum();
            return new FragmentSummary(fragment.id(), fragment.liveRows(), fragment.deletedRows(), files.size(), bytes);
        });
    }

    public Stream<FileSummary> files() {
        FileResolver resolver = table.resolver(manifest, schema());
        return manifest.fragments().stream()
                .flatMap(fragment -> resolver.filesOf(fragment).stream().map(file -> summarize(fragment.id(), file)));
    }

    public Stream<GroupSummary> groups() {
        table.requireReadable(manifest);
        return groupRefs(manifest).map(group -> {
            List<String> keys = table.groupManifests().keysOf(group);
            long bytes =
                    keys.stream().mapToLong(key -> size(table.store(), key)).sum();
            return new GroupSummary(
                    group.id(), group.name(), keys.size(), bytes, columnNames(group.columnIds()::contains));
        });
    }

    /** @param manifestBytes the size of this version's manifest, which a snapshot knows without a request */
    CommitCost cost(long manifestBytes) {
        Optional<Transaction> transaction = table.history().transaction(manifest);
        String operation = transaction.map(Transaction::operation).orElse("Unknown");
        boolean restores = transaction
                .filter(recorded -> recorded.kind() == TransactionKind.RESTORE)
                .isPresent();
        Set<String> groups = restores ? Set.of() : newGroupKeys(transaction);
        long bytes = Stream.concat(manifest.transactionKey().stream(), groups.stream())
                .flatMap(key -> table.store().head(key).stream())
                .mapToLong(ObjectInfo::size)
                .sum();
        return new CommitCost(operation, manifestBytes + bytes, groups.size());
    }

    private Set<String> newGroupKeys(Optional<Transaction> transaction) {
        Set<String> keys = groupKeys(manifest);
        if (keys.isEmpty() || manifest.version() == 1) {
            return keys;
        }
        Optional<Manifest> before = table.log().find(manifest.version() - 1).flatMap(table.history()::tryLoad);
        if (before.isPresent()) {
            keys.removeAll(groupKeys(before.get()));
        } else {
            keys.retainAll(transaction.stream()
                    .flatMap(recorded -> recorded.changedGroups().stream())
                    .map(GroupRef::path)
                    .toList());
        }
        return keys;
    }

    private static Set<String> groupKeys(Manifest manifest) {
        return groupRefs(manifest)
                .map(GroupRef::path)
                .filter(path -> !path.isEmpty())
                .collect(Collectors.toCollection(HashSet::new));
    }

    private static Stream<GroupRef> groupRefs(Manifest manifest) {
        ColumnGroups groups = manifest.groups();
        return groups == null ? Stream.of() : groups.refs().stream();
    }

    private FileSummary summarize(long fragmentId, DataFile file) {
        TableContext.Stored stored = table.locate(manifest.basePaths(), file);
        return new FileSummary(
                fragmentId,
                stored.store().describe(stored.key()),
                size(file),
                file.layout().isLegacy() ? "0.1" : file.layout().version().text(),
                columnNames(id -> file.layout().columnOf(id) >= 0));
    }

    private String[] columnNames(IntPredicate holdsField) {
        return schema().fields().stream()
                .filter(column -> Arrays.stream(column.allIds()).anyMatch(holdsField))
                .map(LanceField::name)
                .toArray(String[]::new);
    }

    private long size(DataFile file) {
        if (file.sizeBytes() > 0) {
            return file.sizeBytes();
        }
        TableContext.Stored stored = table.locate(manifest.basePaths(), file);
        return size(stored.store(), stored.key());
    }

    private long size(ObjectStore store, String key) {
        return store.head(key)
                .orElseThrow(() -> new CorruptDataException(
                        store.describe(key) + " is missing, and version " + manifest.version() + " needs it."))
                .size();
    }
}
