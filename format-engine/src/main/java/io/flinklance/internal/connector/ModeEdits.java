package io.flinklance.internal.connector;

import io.flinklance.internal.connector.model.Fate;
import io.flinklance.internal.connector.model.FieldName;
import io.flinklance.internal.connector.model.FillSettings;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.commit.Operation;
import io.flinklance.internal.table.commit.SchemaBinding;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.mutate.LooseFile;
import io.flinklance.internal.table.mutate.append.AppendPart;
import io.flinklance.internal.table.mutate.fill.FillCounts;
import io.flinklance.internal.table.mutate.fill.Filler;
import io.flinklance.internal.table.mutate.upsert.UpsertPart;
import io.flinklance.internal.table.mutate.upsert.Upserter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What the results of one write mode do to the table. An operation runs once for each attempt of its commit. */
interface ModeEdits<R> extends AutoCloseable {
    /** The table may not exist yet, and an overwrite has already removed the rows that it replaces. */
    Operation plan(List<R> results, boolean endOfInput);

    /** No marker guards these edits, so applying them twice must be harmless. */
    default Optional<Operation> planDue(boolean endOfInput) {
        return Optional.empty();
    }

    /** The committer calls this once the operation planned last has been committed, or had nothing to commit. */
    CommitReport.RowCounts committed();

    @Override
    default void close() {}

    record OfAppends(WriteOptions options) implements ModeEdits<WriteResult.Appended> {
        @Override
        public Operation plan(List<WriteResult.Appended> results, boolean endOfInput) {
            return draft -> {
                Map<WriteSchema, SchemaBinding> bindings = new HashMap<>();
                List<Fragment> bound = new ArrayList<>();
                for (WriteResult.Appended result : results) {
                    AppendPart part = result.typed;
                    SchemaBinding binding = bindings.computeIfAbsent(part.schema(), schema -> bind(part, draft));
                    part.written()
                            .forEach(file ->
                                    bound.add(binding.apply(Fragment.unassigned(file.rows(), file.toDataFile()))));
                }
                bound.forEach(draft::addFragment);
            };
        }

        private SchemaBinding bind(AppendPart part, Draft draft) {
            boolean tableWasMissing = part.schema().version() == 0;
            if (tableWasMissing) {
                TableSetup.createIfMissing(draft, options, part.layout().version());
            }
            return part.schema().bind(draft, options.mayAddColumns() || tableWasMissing);
        }

        @Override
        public CommitReport.RowCounts committed() {
            return new CommitReport.RowCounts(0, 0, 0, 0, 0, 0);
        }
    }

    /** Creates the table with the first upserts that have rows. */
    record OfUpserts(WriteOptions options, Upserter upserter) implements ModeEdits<WriteResult.Upserted> {
        @Override
        public Operation plan(List<WriteResult.Upserted> results, boolean endOfInput) {
            List<UpsertPart> parts =
                    results.stream().map(result -> result.typed).toList();
            boolean tableWasMissing = parts.stream().anyMatch(part -> part.key().version() == 0);
            Optional<LooseFile> file =
                    parts.stream().flatMap(UpsertPart::dataFiles).findFirst();
            Operation upsert = upserter.plan(parts, options.mayAddColumns() || tableWasMissing);
            return draft -> {
                if (tableWasMissing && !draft.exists()) {
                    if (file.isEmpty()) {
                        return;
                    }
                    TableSetup.createIfMissing(
                            draft, options, file.get().layout().version());
                }
                upsert.apply(draft);
            };
        }

        @Override
        public CommitReport.RowCounts committed() {
            return new CommitReport.RowCounts(upserter.committed(), 0, 0, 0, 0, upserter.indexBytes());
        }

        @Override
        public void close() {
            upserter.close();
        }
    }

    record OfFills(TargetTable table, FillSettings settings, Filler filler) implements ModeEdits<WriteResult.Filled> {
        @Override
        public Operation plan(List<WriteResult.Filled> results, boolean endOfInput) {
            return filler.plan(results.stream().map(result -> result.typed).toList(), endOfInput);
        }

        @Override
        public Optional<Operation> planDue(boolean endOfInput) {
            // An earlier run of this job may have staged values under the new name of a column.
            for (String column : settings.columns()) {
                if (table.names().fate(FieldName.TABLE, column) instanceof Fate.Kept kept) {
                    filler.adoptColumn(table.names().nameOf(kept));
                }
            }
            return filler.planDue(endOfInput);
        }

        @Override
        public CommitReport.RowCounts committed() {
            FillCounts counts = filler.committed();
            return new CommitReport.RowCounts(
                    0, counts.published(), counts.skipped(), counts.lost(), counts.staged(), filler.indexBytes());
        }

        @Override
        public void close() {
            filler.close();
        }
    }
}
