package io.flinklance.internal.table.maintenance.compact;

import io.flinklance.CommitConflictException;
import io.flinklance.LanceException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.commit.Operation;
import io.flinklance.internal.table.lineage.TableMark;
import io.flinklance.internal.table.mutate.fill.OverlayPause;
import io.flinklance.maintenance.Progress;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a grouped table flat. Stock Lance knows no overlays, so they are folded first. If a running fill brings new ones
 * meanwhile, it is asked to write whole files until the rest are folded, so it cannot keep this from ending.
 */
public final class Ungrouping {
    private static final Logger LOG = LoggerFactory.getLogger(Ungrouping.class);

    /** A round ends in vain only if the pause has lapsed during it, or a restore has brought overlays back. */
    private static final int MAX_ROUNDS = 5;

    private final TableContext table;
    private boolean hasOverlays;

    private Ungrouping(TableContext table) {
        this.table = table;
    }

    /** Returns the first flat version. */
    public static long run(TableContext table) {
        try (BufferAllocator allocator = Allocators.create()) {
            return new Ungrouping(table)
                    .run(new OverlayFolder(
                            table,
                            () -> new RowCopier(table, FileWriteOptions::defaults, allocator, null),
                            column -> true,
                            columns -> true));
        }
    }

    private long run(OverlayFolder folder) {
        TableMark seen = TableMark.of(table.latest());
        Operation pause = draft -> {};
        try {
            for (int round = 0; round < MAX_ROUNDS; round++) {
                Operation ifOverlaid = pause;
                long version = new Committer(table)
                        .commit(draft -> ungroup(draft, seen, ifOverlaid))
                        .version();
                if (!hasOverlays) {
                    return version;
                }
                folder.run(pause, Progress.NONE);
                pause = OverlayPause::renew;
            }
            throw new CommitConflictException(
                    "Columns of " + table.uri() + " got overlays faster than they could be folded, so it"
                            + " is still grouped. Stop the jobs that fill it, and run ungroup again.");
        } catch (LanceException e) {
            if (hasOverlays) {
                endPause();
            }
            throw e;
        }
    }

    private void ungroup(Draft draft, TableMark seen, Operation ifOverlaid) {
        draft.requireSameTable(seen);
        hasOverlays = OverlaidColumns.in(table, draft.base(), draft.schema())
                .findAny()
                .isPresent();
        if (hasOverlays) {
            ifOverlaid.apply(draft);
        } else {
            OverlayPause.end(draft);
            draft.ungroup(List.of());
        }
    }

    private void endPause() {
        try {
            new Committer(table).commit(OverlayPause::end);
        } catch (LanceException e) {
            LOG.warn("Could not let the fills of {} write overlays again; they will in a few minutes", table.uri(), e);
        }
    }
}
