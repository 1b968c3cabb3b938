package io.flinklance.internal.table.maintenance.compact;

import io.flinklance.internal.arrow.NativeMemoryException;
import io.flinklance.internal.arrow.RowTooLargeException;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.maintenance.CompactionResult;
import io.flinklance.maintenance.Progress;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compacts on the heap of a running job. Exhausting that heap could fail any of the job's threads, so a fragment with a
 * row that is too large for it is left alone for as long as this object lives. One thread at a time may use it.
 */
public final class InJobCompactor {
    private static final Logger LOG = LoggerFactory.getLogger(InJobCompactor.class);
    /** Writing a row takes up to four times its size, which leaves the job three quarters of the heap. */
    private static final int HEAP_PER_ROW_BYTE = 16;

    private final TableContext table;
    private final Compactor compactor;
    private final Set<Long> skipped = new HashSet<>();
    private final CompactionPlanner planner = CompactionPlanner.tiered();
    private volatile @Nullable Fragment current;

    public InJobCompactor(
            TableContext table, Function<FileVersion, FileWriteOptions> fileOptions, BufferAllocator allocator) {
        this.table = table;
        this.compactor = new Compactor(table, () -> new RowCopier(table, fileOptions, allocator, this::beforeCopy));
    }

    private void beforeCopy(Fragment fragment, FragmentReader reader) {
        current = fragment;
        reader.limitRows(Runtime.getRuntime().maxMemory() / HEAP_PER_ROW_BYTE);
    }

    public CompactionResult run() {
        if (!skipped.isEmpty()) {
            Manifest manifest = table.latest();
            skipped.removeIf(id -> manifest.fragment(id) == null);
        }
        while (true) {
            current = null;
            try {
                CompactionResult result = compactor.run(planner.without(skipped), Progress.NONE);
                result.leftAlone().forEach(note -> LOG.warn("Compacting {}: {}", table.uri(), note));
                return result;
            } catch (RowTooLargeException e) {
                skipCurrentFragment(e);
            } catch (OutOfMemoryError | NativeMemoryException e) {
                // The job itself may be short of memory, so the other fragments wait for a later turn.
                skipCurrentFragment(e);
                throw e;
            }
        }
    }

    private void skipCurrentFragment(Throwable cause) {
        Fragment failed = current;
        if (failed != null) {
            skipped.add(failed.id());
            LOG.warn(
                    "This job will not compact fragment {} of {}, which does not fit its memory: {} Give the job a heap"
                            + " of {} times the largest row, or run compact in a process of its own.",
                    failed.id(),
                    table.uri(),
                    cause instanceof OutOfMemoryError ? cause + "." : cause.getMessage(),
                    HEAP_PER_ROW_BYTE);
        }
    }
}
