package io.flinklance.internal.table.maintenance.compact;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.OverlapWindow;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Operation;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.lineage.TableMark;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.maintenance.Progress;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.roaringbitmap.IntIterator;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives columns that have overlays whole files, in versions that change no row. Files are written before the race for a
 * version and serve every attempt. One thread at a time may use it.
 */
final class OverlayFolder {
    private static final Logger LOG = LoggerFactory.getLogger(OverlayFolder.class);

    /** These bound the memory of a run, and the work that a killed one loses. */
    private static final int FOLDS_PER_COMMIT = 1000;

    private static final long BYTES_PER_COMMIT = 256 << 20;

    private final TableContext table;
    private final Supplier<RowCopier> copiers;
    private final Predicate<LanceField> searched;
    private final Predicate<OverlaidColumns> wanted;

    /** @param version the last that was made, or 0 */
    record Folded(long version, long fragments) {}

    private record Batch(RoaringBitmap fragmentIds, List<OverlayFold> folds) {}

    /** @param searched the top-level columns to look at */
    OverlayFolder(
            TableContext table,
            Supplier<RowCopier> copiers,
            Predicate<LanceField> searched,
            Predicate<OverlaidColumns> wanted) {
        this.table = table;
        this.copiers = copiers;
        this.searched = searched;
        this.wanted = wanted;
    }

    /**
     * Folds the fragments that have such overlays now, each batch of them as the newest version then has it.
     *
     * @param alsoInEachCommit may change nothing but the config
     */
    Folded run(Operation alsoInEachCommit, Progress progress) {
        TableMark seen = TableMark.of(table.latest());
        RoaringBitmap left = table.onLatest(this::search);
        long total = left.getLongCardinality();
        long version = 0;
        long fragments = 0;
        while (!left.isEmpty()) {
            try (RowCopier copier = copiers.get()) {
                Batch batch = table.onLatest(manifest -> write(manifest, left, copier));
                if (!batch.folds().isEmpty()) {
                    Folded folded = commit(seen, batch.folds(), copier, alsoInEachCommit);
                    version = Math.max(version, folded.version());
                    fragments += folded.fragments();
                }
                left.andNot(batch.fragmentIds());
                progress.report("folding overlays", total - left.getLongCardinality(), total);
            }
        }
        if (fragments > 0) {
            LOG.info("Folded the overlays of {} fragment(s) of {} in version {}", fragments, table.uri(), version);
        }
        return new Folded(version, fragments);
    }

    private RoaringBitmap search(Manifest manifest) {
        RoaringBitmap ids = new RoaringBitmap();
        OverlaidColumns.in(table, manifest, manifest.schema().retain(searched))
                .filter(wanted)
                .forEach(columns -> ids.add((int) columns.fragment().id()));
        return ids;
    }

    /** Writes the files for as many of the fragments as one commit takes. */
    private Batch write(Manifest manifest, RoaringBitmap fragmentIds, RowCopier copier) {
        LanceSchema columns = manifest.schema().retain(searched);
        FileResolver resolver = table.resolver(manifest, columns);
        Batch batch = new Batch(new RoaringBitmap(), new ArrayList<>());
        AtomicLong bytes = new AtomicLong();
        int started = 0;
        IntIterator ids = fragmentIds.getIntIterator();
        try (OverlapWindow copies = CopyWindow.of(table)) {
            while (ids.hasNext() && started < FOLDS_PER_COMMIT && bytes.get() < BYTES_PER_COMMIT) {
                int id = ids.next();
                batch.fragmentIds().add(id);
                Fragment fragment = manifest.fragment(Integer.toUnsignedLong(id));
                List<OverlaidColumns> found = fragment == null
                        ? List.of()
                        : OverlaidColumns.of(fragment, resolver.filesOf(fragment), columns);
                for (OverlaidColumns each : found.stream().filter(wanted).toList()) {
                    started++;
                    copies.add(
                            copier.sizeOf(each.columns(), each.fragment().physicalRows(), each.bytes()),
                            () -> copier.copy(manifest, List.of(each.asSource()), each.columns(), rows -> {}),
                            file -> {
                                batch.folds().add(new OverlayFold(each, file));
                                bytes.addAndGet(file.sizeBytes());
                            });
                }
            }
            copies.finish();
        }
        return batch;
    }

    private Folded commit(TableMark planned, List<OverlayFold> folds, RowCopier copier, Operation also) {
        List<OverlayFold> applied = new ArrayList<>();
        Set<Integer> ids = folds.stream()
                .flatMap(fold -> fold.source().columns().fields().stream())
                .map(LanceField::id)
                .collect(Collectors.toSet());
        Operation operation = draft -> {
            draft.requireSameTable(planned);
            draft.requireWritten(folds.get(0).file());
            FileResolver resolver =
                    table.resolver(draft.base(), draft.schema().retain(column -> ids.contains(column.id())));
            applied.clear();
            for (OverlayFold fold : folds) {
                if (fold.applyTo(draft, resolver)) {
                    applied.add(fold);
                }
            }
            also.apply(draft);
        };
        long version = copier.commit(
                operation, () -> applied.stream().map(OverlayFold::file).toList());
        return new Folded(
                applied.isEmpty() ? 0 : version,
                applied.stream()
                        .map(fold -> fold.source().fragment().id())
                        .distinct()
                        .count());
    }
}
