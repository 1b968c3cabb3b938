package io.flinklance.internal.table.maintenance.compact;

import io.flinklance.CommitConflictException;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.store.OverlapWindow;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Operation;
import io.flinklance.internal.table.lineage.TableMark;
import io.flinklance.internal.table.maintenance.compact.CompactionPlanner.PlannedMerge;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.maintenance.CompactionResult;
import io.flinklance.maintenance.Progress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.apache.arrow.memory.BufferAllocator;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Plans a compaction, rewrites the rows, and commits them. Then it folds the overlays of other fragments. One thread at a time may use it. */
public final class Compactor {
    private static final Logger LOG = LoggerFactory.getLogger(Compactor.class);

    /** This bounds the work that a killed compaction loses. */
    private static final int REWRITES_PER_COMMIT = 32;

    /** This bounds what a fill can make one attempt copy again while other writers wait. */
    private static final long BYTES_PER_COMMIT = 256 << 20;

    /** Each attempt may copy columns again, so there are far fewer than a commit allows. */
    private static final int MAX_ATTEMPTS = 20;

    private final TableContext table;
    private final Supplier<RowCopier> copiers;

    private record PlannedVersion(Manifest manifest, List<PlannedMerge> merges) {}

    public Compactor(
            TableContext table, Function<FileVersion, FileWriteOptions> fileOptions, BufferAllocator allocator) {
        this(table, () -> new RowCopier(table, fileOptions, allocator, null));
    }

    Compactor(TableContext table, Supplier<RowCopier> copiers) {
        this.table = table;
        this.copiers = copiers;
    }

    public CompactionResult run(CompactionPlanner planner, Progress progress) {
        PlannedVersion plan = table.onLatest(manifest -> {
            manifest.requireWritable(table.uri());
            return new PlannedVersion(manifest, planner.plan(table, manifest));
        });
        Manifest planned = plan.manifest();
        List<PlannedMerge> merges = plan.merges();
        long total = merges.stream()
                .flatMap(merge -> merge.fragments().stream())
                .mapToLong(CompactionPlanner.Candidate::rows)
                .sum();
        AtomicLong done = new AtomicLong();
        Thread caller = Thread.currentThread();
        LongConsumer copied = rows -> {
            long sum = done.addAndGet(rows);
            if (Thread.currentThread().equals(caller)) {
                progress.report("rewriting rows", Math.min(sum, total), total);
            }
        };
        long version = planned.version();
        long removed = 0;
        long added = 0;
        long rewritten = 0;
        long dropped = 0;
        for (List<PlannedMerge> together : byCommit(merges)) {
            try (RowCopier copier = copiers.get()) {
                List<Rewrite> rewrites = together.stream()
                        .map(merge -> new Rewrite(table, copier, planner, merge))
                        .toList();
                catchUp(rewrites, copied);
                // Whatever changed during the long copy is made up for before the race for a version begins.
                catchUp(rewrites, uncounted -> {});
                version = commit(TableMark.of(planned), rewrites, copier);
                for (Rewrite rewrite : rewrites) {
                    removed += rewrite.replaced().size();
                    added += rewrite.rows() > 0 ? 1 : 0;
                    rewritten += rewrite.rows();
                    dropped += rewrite.droppedRows();
                }
            }
        }
        if (removed > 0) {
            LOG.info(
                    "Compacted {} in version {}: {} fragment(s) became {}, with {} row(s) rewritten and {} deleted row(s) dropped",
                    table.uri(),
                    version,
                    removed,
                    added,
                    rewritten,
                    dropped);
        }
        Set<Integer> toFold = planner.columnsToFold(planned);
        OverlayFolder.Folded folded = toFold.isEmpty()
                ? new OverlayFolder.Folded(0, 0)
                : new OverlayFolder(table, copiers, column -> toFold.contains(column.id()), planner::isWorthFolding)
                        .run(draft -> {}, progress);
        List<String> leftAlone = planned.indices().isEmpty() && merges.isEmpty()
                ? List.of()
                : table.onLatest(manifest -> planner.explain(table, manifest));
        return new CompactionResult(
                Math.max(version, folded.version()), removed, added, rewritten, dropped, leftAlone, folded.fragments());
    }

    static List<List<PlannedMerge>> byCommit(List<PlannedMerge> merges) {
        List<List<PlannedMerge>> commits = new ArrayList<>();
        for (int from = 0; from < merges.size(); ) {
            int limit = Math.min(merges.size(), from + REWRITES_PER_COMMIT);
            long bytes = merges.get(from).bytes();
            int fragments = merges.get(from).fragments().size();
            int to = from + 1;
            while (to < limit
                    && bytes + merges.get(to).bytes() <= BYTES_PER_COMMIT
                    && fragments + merges.get(to).fragments().size() <= CompactionPlanner.MAX_MERGED) {
                fragments += merges.get(to).fragments().size();
                bytes += merges.get(to++).bytes();
            }
            commits.add(merges.subList(from, to));
            from = to;
        }
        return commits;
    }

    private void catchUp(List<Rewrite> rewrites, LongConsumer copied) {
        table.onLatest(manifest -> {
            catchUp(rewrites, manifest, copied);
            return manifest;
        });
    }

    /** @param copied is called on any thread, and on the caller's after each copy that ran elsewhere */
    private void catchUp(List<Rewrite> rewrites, Manifest manifest, LongConsumer copied) {
        Thread caller = Thread.currentThread();
        try (OverlapWindow copies = CopyWindow.of(table)) {
            for (Rewrite rewrite : rewrites) {
                Supplier<Thread> copy = () -> {
                    rewrite.catchUp(manifest, copied);
                    return Thread.currentThread();
                };
                copies.add(rewrite.copySize(manifest), copy, runner -> {
                    if (!runner.equals(caller)) {
                        copied.accept(0);
                    }
                });
            }
            copies.finish();
        }
    }

    private long commit(TableMark planned, List<Rewrite> rewrites, RowCopier copier) {
        AtomicInteger attempts = new AtomicInteger();
        Operation operation = draft -> {
            draft.requireSameTable(planned);
            rewrites.stream()
                    .flatMap(rewrite -> rewrite.files().stream())
                    .findFirst()
                    .ifPresent(draft::requireWritten);
            if (attempts.incrementAndGet() > MAX_ATTEMPTS) {
                throw new CommitConflictException(
                        "Other writers changed " + table.uri() + " faster than compaction could follow, " + MAX_ATTEMPTS
                                + " times. Try again with a smaller target size.");
            }
            catchUp(rewrites, draft.base(), uncounted -> {});
            Map<Long, RoaringBitmap> deletedSince = new HashMap<>();
            for (Rewrite rewrite : rewrites) {
                if (!rewrite.replaced().isEmpty()) {
                    deletedSince.putAll(rewrite.applyTo(draft));
                }
            }
            draft.delete(deletedSince);
        };
        return copier.commit(
                operation,
                () -> rewrites.stream()
                        .flatMap(rewrite -> rewrite.files().stream())
                        .toList());
    }
}
