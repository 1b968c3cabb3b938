package io.flinklance.internal.table.api;

import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.log.LoggedVersion;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.Transaction;
import io.flinklance.table.ManifestInfo;
import io.flinklance.table.Snapshot;
import io.flinklance.table.TableVersion;
import io.flinklance.table.TransactionInfo;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A {@link Snapshot} that loads its manifest and its transaction at most once each. */
final class LazySnapshot implements Snapshot, LoggedVersion {
    private final TableContext table;
    private final SnapshotRun run;
    private final int index;
    private final ManifestLocation location;
    private @Nullable Manifest manifest;
    private @Nullable Transaction transaction;
    private boolean transactionLoaded;

    LazySnapshot(TableContext table, SnapshotRun run, int index) {
        this.table = table;
        this.run = run;
        this.index = index;
        this.location = run.location(index);
    }

    @Override
    public ManifestLocation location() {
        return location;
    }

    @Override
    public long version() {
        return location.version();
    }

    @Override
    public long manifestSize() {
        if (location.size() >= 0) {
            return location.size();
        }
        return table.log()
                .find(version())
                .orElseThrow(() -> table.log().missing(version()))
                .size();
    }

    @Override
    public Instant timestamp() {
        return load().timestamp();
    }

    @Override
    public ManifestInfo manifest() {
        return new LoadedVersion(table, load());
    }

    @Override
    public synchronized Optional<TransactionInfo> transaction() {
        if (!transactionLoaded) {
            transaction = run.transaction(load()).orElse(null);
            transactionLoaded = true;
        }
        return Optional.ofNullable(transaction);
    }

    @Override
    public TableVersion checkout() {
        return LoadedVersion.checkout(table, load());
    }

    private synchronized Manifest load() {
        if (manifest == null) {
            manifest = run.manifest(index);
        }
        return manifest;
    }

    @Override
    public String toString() {
        return "version " + version() + " of " + table.uri();
    }
}
