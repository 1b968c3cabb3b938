package io.flinklance.sink.internal.commit;

import io.flinklance.CommitConflictException;
import io.flinklance.StorageException;
import io.flinklance.common.internal.UnrecoverableException;
import io.flinklance.internal.connector.model.TableReplacedException;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.CommitResult;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.commit.Operation;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.lineage.StoredNames;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.overwrite.LaterRows;
import io.flinklance.sink.internal.LanceSinkOptions;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.columns.ColumnFollower;
import io.flinklance.sink.internal.columns.InputSchemas;
import io.flinklance.sink.internal.columns.TableSetup;
import io.flinklance.sink.internal.spi.CommitterContext;
import io.flinklance.sink.internal.spi.ModeCommitter;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings the table up to date with a {@link Ledger}. */
final class TableCommitter<P> {
    private static final Logger LOG = LoggerFactory.getLogger(TableCommitter.class);

    private final SinkSettings settings;
    private final TableContext table;
    private final ColumnFollower columns;
    private final ModeCommitter<P> mode;
    private final CommitMetrics metrics;
    private final RetryingCommitter committer;
    private final String jobId;
    private boolean expectsToCreate;

    TableCommitter(CommitterContext context, ModeCommitter<P> mode, CommitMetrics metrics, String jobId) {
        this.settings = context.settings();
        this.table = context.table();
        this.columns = context.columns();
        this.mode = mode;
        this.metrics = metrics;
        this.committer = new RetryingCommitter(table, metrics);
        this.jobId = jobId;
    }

    /** A new identity, for a sink that starts without state. */
    Ledger<P> start() {
        Manifest manifest = new InputSchemas(table, settings, columns).manifest();
        TableSetup.requireLayout(manifest, table, settings);
        TableSetup.requireVectorSizes(manifest, settings, columns.vectorSizes());
        expectsToCreate = manifest == null;
        return Ledger.fresh(manifest == null ? 0 : manifest.version());
    }

    /** Checks that the table continues the state, and commits what the state holds. */
    Ledger<P> restore(SinkState<P> state, @Nullable StoredNames names) throws InterruptedException {
        Ledger<P> ledger = Ledger.restored(state);
        Manifest manifest = TableSetup.load(table, settings);
        requireSameTable(state.committed(), manifest);
        if (names != null) {
            columns.restore(
                    names,
                    manifest,
                    state.committed() == null && state.pending().isEmpty());
        } else {
            lastWritten(state).ifPresent(written -> columns.restore(written, manifest));
        }
        columns.see(manifest);
        TableSetup.requireVectorSizes(manifest, settings, columns.vectorSizes());
        if (manifest != null) {
            Map<String, String> config = manifest.config();
            Optional<String> divergence = ledger.divergenceOnRestore(config);
            if (divergence.isPresent()) {
                if (!settings.get(LanceSinkOptions.ALLOW_REPEATS)) {
                    throw MarkedOperation.movedPast(table.uri(), divergence.get());
                }
                LOG.warn("Rows of {} may be written again: {}", table.uri(), divergence.get());
                ledger = ledger.fork(config, manifest.version());
            }
        }
        commitDue(ledger, Long.MAX_VALUE, true);
        return ledger;
    }

    /** Versions only rise, so a lower one belongs to another table. */
    private void requireSameTable(@Nullable Marker committed, @Nullable Manifest manifest) {
        if (committed != null && (manifest == null || manifest.version() < committed.version())) {
            throw new UnrecoverableException("The restored sink has committed version " + committed.version() + ", but "
                    + table.uri() + (manifest == null ? " holds no table" : " is at version " + manifest.version())
                    + ", so it lacks the earlier rows. Correct the path, or start without the sink's state to write"
                    + " only later rows there.");
        }
    }

    /** The state of the first release has no mark of its table, but its marker is in the version that it names. */
    private Optional<Manifest> lastWritten(SinkState<P> state) {
        Marker committed = state.committed();
        if (committed == null) {
            return Optional.empty();
        }
        Optional<Manifest> written = table.history().tryLoad(table.log().expected(committed.version()));
        if (written.isPresent()
                && !committed.equals(Markers.STREAMS.find(written.get().config(), state.sinkId()))) {
            throw new TableReplacedException(
                    table.uri(), "its version " + committed.version() + " is not the one that the sink committed");
        }
        return written;
    }

    /** Commits the batches that a completed checkpoint holds, and says whether there were any. */
    boolean commitUpTo(Ledger<P> ledger, long checkpointId) throws InterruptedException {
        return commitDue(ledger, checkpointId, false);
    }

    private boolean commitDue(Ledger<P> ledger, long checkpointId, boolean restored) throws InterruptedException {
        boolean any = false;
        for (Optional<PendingCommit<P>> due = ledger.nextDue(checkpointId);
                due.isPresent();
                due = ledger.nextDue(checkpointId)) {
            PendingCommit<P> batch = due.get();
            MarkedOperation operation = new MarkedOperation(ledger, batch, draft -> {
                if (restored) {
                    requireFiles(batch, draft);
                }
                Operation edits = plan(batch);
                return attempt -> {
                    edits.apply(attempt);
                    if (restored) {
                        return;
                    }
                    if (attempt.mayBeAnotherTable() || batch.endOfInput()) {
                        requireFiles(batch, attempt);
                    } else {
                        requireFirstRolledFile(batch, attempt);
                    }
                };
            });
            commit(operation);
            expectsToCreate &= operation.marker() == null;
            ledger.settle(operation.marker());
            metrics.settled(batch.parts().size(), operation.foundCommitted());
            if (operation.marked() && !batch.parts().isEmpty()) {
                mode.committed();
            }
            any = true;
        }
        return any;
    }

    /** Every attempt is checked against the table that the sink has known so far. */
    private void commit(Operation operation) throws InterruptedException {
        CommitResult result = committer.commit(draft -> {
            columns.see(draft.exists() ? draft.base() : null);
            draft.followNames(columns.names());
            operation.apply(draft);
        });
        if (result.committed()) {
            columns.see(result.manifest());
        }
    }

    /** Follows the table through a checkpoint without rows. False if the store is not answering. */
    boolean keepUp() {
        try {
            seeNewest();
            return true;
        } catch (StorageException e) {
            LOG.warn("Could not look at {}; the next checkpoint tries again", table.uri(), e);
            return false;
        }
    }

    void seeNewest() {
        columns.see(table.history().newest().orElse(null));
    }

    private Operation plan(PendingCommit<P> batch) {
        Operation edits = batch.parts().isEmpty() ? draft -> {} : mode.plan(batch.parts(), batch.endOfInput());
        LaterRows laterRows = new LaterRows(table, settings.replacedVersion());
        return draft -> {
            if (expectsToCreate && draft.exists()) {
                TableSetup.requireLayout(draft.base(), table, settings);
                TableSetup.requireVectorSizes(draft.base(), settings, columns.vectorSizes());
            }
            try {
                if (settings.overwrites() && draft.exists()) {
                    removeAllRows(draft);
                    laterRows.keepIn(draft);
                }
                edits.apply(draft);
            } catch (CommitConflictException e) {
                // The edits met the newest version, and a restart would bring the same files to it.
                throw UnrecoverableException.of(e);
            }
            TableSetup.finishCommit(draft, settings);
            draft.setProperty("flink.job-id", jobId);
            if (batch.checkpointId() != PendingCommit.NO_CHECKPOINT) {
                draft.setProperty("flink.checkpoint-id", Long.toString(batch.checkpointId()));
            }
        };
    }

    private static void removeAllRows(Draft draft) {
        LanceSchema schema = draft.schema();
        draft.startAfresh(draft.fileVersion());
        draft.setSchema(schema);
    }

    private void requireFiles(PendingCommit<P> batch, Draft draft) {
        batch.parts().forEach(part -> mode.files(part).forEach(key -> requireFile(key, draft)));
    }

    /** Only a missing file shows that a copy has taken the table's place, and a request for each would slow commits. */
    private void requireFirstRolledFile(PendingCommit<P> batch, Draft draft) {
        batch.parts().stream()
                .map(mode::files)
                .max(Comparator.comparingInt(List::size))
                .flatMap(keys -> keys.stream().findFirst())
                .ifPresent(key -> requireFile(key, draft));
    }

    private void requireFile(String key, Draft draft) {
        if (table.store().head(key).isPresent()) {
            return;
        }
        String file = table.store().describe(key);
        if (table.log().newestForCommit().map(ManifestLocation::version).orElse(0L) >= draft.version()) {
            // The job's earlier attempt may just have used it up. On this exception the committer looks again.
            throw new ObjectNotFoundException(file, null);
        }
        throw new UnrecoverableException(
                "The job holds rows that the table does not show as committed, and their file " + file
                        + " is gone, as after a cleanup or when the table was dropped. Put the file back, or start the job without the sink's state"
                        + " from an earlier position of its input.");
    }

    /** Lets the mode do what is due without new parts. */
    void commitIdle(boolean endOfInput) throws InterruptedException {
        Optional<Operation> due = mode.planIdle(endOfInput);
        if (due.isPresent()) {
            commit(due.get());
            mode.committed();
        }
    }

    /** Input that had no row still leaves a table to read, if its columns are known. */
    void createIfMissing() throws InterruptedException {
        RowType columns = settings.fixedColumns().orElse(null);
        if (columns == null || columns.getFieldCount() == 0 || settings.mode() == LanceSinkOptions.Mode.FILL_COLUMNS) {
            return;
        }
        InputSchemas schemas = new InputSchemas(table, settings, this.columns);
        if (schemas.manifest() == null) {
            WriteSchema schema = schemas.admit(columns);
            commit(draft -> {
                if (!draft.exists()) {
                    TableSetup.createIfMissing(draft, settings, settings.fileVersionOfNewTable());
                    schema.bind(draft, true);
                    TableSetup.finishCommit(draft, settings);
                }
            });
        }
    }
}
