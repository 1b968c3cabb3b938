package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.connector.model.RowTargets;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.Uploads;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.lineage.FragmentMark;
import io.flinklance.internal.table.lineage.Placement;
import io.flinklance.internal.table.mutate.InputRows;
import io.flinklance.internal.table.mutate.PartWriter;
import io.flinklance.internal.table.mutate.Staging;
import io.flinklance.internal.table.mutate.key.KeyLog;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;

/**
 * Stages the values of one {@link FillPart}, sorted by row address so that publishing can merge them in one pass.
 *
 * <p>Values that run from a fragment's first row without a gap get a file of their own in the data directory. If they
 * turn out to reach its last row, that file is published as it is.
 */
public final class FillWriter implements PartWriter {
    /** One more file takes the scattered rows. Each open file buffers pages, so this bounds memory. */
    public static final int MAX_OPEN_FILES = 2;

    private static final int ROW_BITS = 31;

    private final Uploads uploads;
    private final ColumnFileNames names;
    private final FileWriteOptions options;
    private final BufferAllocator allocator;
    private final List<StagedFile> finished = new ArrayList<>();
    /** A fragment's open file is finished before any other file gets its rows, which keeps later values last. */
    private final Map<Long, LeadingRows> open = new LinkedHashMap<>();

    private record LeadingRows(FragmentMark mark, WriteSchema schema, ValueWriter writer) {}

    public FillWriter(ObjectStore store, ColumnFileNames names, FileWriteOptions options, BufferAllocator allocator) {
        this.uploads = new Uploads(store);
        this.names = names;
        this.options = options;
        this.allocator = allocator;
    }

    @Override
    public void write(InputRows input, @Nullable WriteSchema key) {
        for (InputRows.Selection selection : input.lastPerTargetAndSchema()) {
            if (key == null) {
                writeByAddress(selection);
            } else {
                writeByKey(selection, key);
            }
        }
    }

    private void writeByAddress(InputRows.Selection selection) {
        InputRows.SchemaBatch batch = selection.batch();
        Map<Long, ScatteredRows> scatteredByVersion = new TreeMap<>();
        byFragment(selection).forEach((mark, unsorted) -> {
            long[] sorted = unsorted.build().sorted().toArray();
            int[] offsets = new int[sorted.length];
            int[] rows = new int[sorted.length];
            Arrays.setAll(offsets, i -> (int) (sorted[i] >>> ROW_BITS));
            Arrays.setAll(rows, i -> (int) sorted[i] & Integer.MAX_VALUE);
            if (!extendLeading(batch, mark, rows, offsets)) {
                scatteredByVersion
                        .computeIfAbsent(mark.version(), version -> new ScatteredRows())
                        .add(mark, rows, offsets);
            }
        });
        for (ScatteredRows scattered : scatteredByVersion.values()) {
            try (ValueWriter writer = newWriter(Staging.newKey(".lance"), batch.schema())) {
                writer.write(batch.rows(), scattered.rows.build().toArray());
                finished.add(writer.finishStaged(batch.schema(), scattered.placements, null));
            }
        }
    }

    /** Returns each fragment's offsets, with the batch's row in the low bits. */
    private static Map<FragmentMark, LongStream.Builder> byFragment(InputRows.Selection selection) {
        RowTargets targets = selection.batch().targets();
        Map<FragmentMark, LongStream.Builder> fragments = new LinkedHashMap<>();
        for (int row : selection.rows()) {
            long address = targets.high(row);
            fragments
                    .computeIfAbsent(FragmentMark.named(targets.low(row), address >>> 32), mark -> LongStream.builder())
                    .add(((address & 0xFFFFFFFFL) << ROW_BITS) | row);
        }
        return fragments;
    }

    private boolean extendLeading(InputRows.SchemaBatch batch, FragmentMark mark, int[] rows, int[] offsets) {
        boolean gapless = offsets[offsets.length - 1] - offsets[0] == offsets.length - 1;
        LeadingRows leading = open.get(mark.fragmentId());
        if (leading == null
                || !(gapless
                        && offsets[0] == leading.writer().rowCount()
                        && leading.mark().equals(mark)
                        && leading.schema().equals(batch.schema()))) {
            finishLeading(mark.fragmentId());
            if (!gapless || offsets[0] != 0) {
                return false;
            }
            if (open.size() == MAX_OPEN_FILES) {
                finishLeading(open.keySet().iterator().next());
            }
            leading = new LeadingRows(mark, batch.schema(), newWriter(names.complete(), batch.schema()));
            open.put(mark.fragmentId(), leading);
        }
        leading.writer().write(batch.rows(), rows);
        return true;
    }

    private void finishLeading(long fragmentId) {
        LeadingRows leading = open.remove(fragmentId);
        if (leading != null) {
            try (ValueWriter writer = leading.writer()) {
                Placement placement = Placement.empty(leading.mark());
                placement.rows().add(0L, writer.rowCount());
                placement.offsets().add(0L, writer.rowCount());
                finished.add(writer.finishStaged(leading.schema(), List.of(placement), null));
            }
        }
    }

    private void writeByKey(InputRows.Selection selection, WriteSchema key) {
        InputRows.SchemaBatch batch = selection.batch();
        try (ValueWriter writer = newWriter(Staging.newKey(".lance"), batch.schema())) {
            writer.write(batch.rows(), selection.rows());
            String log = KeyLog.write(uploads, batch.targets(), selection.rows());
            finished.add(writer.finishStaged(batch.schema(), List.of(), new StagedFile.RowKeys(key, log)));
        }
    }

    @Override
    public FillPart finish() {
        List.copyOf(open.keySet()).forEach(this::finishLeading);
        uploads.await();
        return new FillPart(List.copyOf(finished));
    }

    private ValueWriter newWriter(String key, WriteSchema schema) {
        return new ValueWriter(uploads, key, schema.schema(), options, allocator);
    }

    @Override
    public void close() {
        try (uploads) {
            open.values().forEach(leading -> leading.writer().close());
        }
    }

    /** Rows of several fragments that share a file. */
    private static final class ScatteredRows {
        final IntStream.Builder rows = IntStream.builder();
        final List<Placement> placements = new ArrayList<>();
        long count;

        void add(FragmentMark mark, int[] batchRows, int[] offsets) {
            Arrays.stream(batchRows).forEach(rows);
            Placement placement = Placement.empty(mark);
            placement.rows().add(count, count + offsets.length);
            placement.offsets().add(offsets);
            placement.offsets().runOptimize();
            placements.add(placement);
            count += offsets.length;
        }
    }
}
