package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.connector.model.FillSettings;
import io.flinklance.internal.connector.model.RowTargets;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.lineage.FragmentMark;
import io.flinklance.internal.table.lineage.Placement;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.mutate.Staging;
import io.flinklance.internal.table.mutate.key.KeyIndex;
import io.flinklance.internal.table.mutate.key.KeyLog;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Turns the keys of staged rows into placements, staging the values again if they are not in address order. */
final class KeyLookup implements AutoCloseable {
    /** Publishing a fragment reads past the rows of the others that are interleaved with it. */
    private static final int MAX_INTERLEAVED_FRAGMENTS = 16;

    private final TableContext table;
    private final FillSettings settings;
    private final BufferAllocator allocator;
    private @Nullable KeyIndex index;

    /** @param placed has no placements if no key was found */
    record LookupResult(StagedFile placed, long keysNotFound) {}

    private record Match(int row, long address) {}

    KeyLookup(TableContext table, FillSettings settings, BufferAllocator allocator) {
        this.table = table;
        this.settings = settings;
        this.allocator = allocator;
    }

    /** Looks some rows of a file up in the version that the draft follows. A value goes to every row with its key. */
    LookupResult lookUp(Draft draft, StagedFile staged, StagedFile.RowKeys keys, RoaringBitmap rows) {
        if (index == null) {
            index = new KeyIndex(table, settings.indexDirectory(), allocator);
        }
        index.follow(draft, keys.columns());
        RowTargets digests = new RowTargets();
        KeyLog.read(table.store(), keys.log(), (high, low, stream) -> digests.add(high, low));
        List<Match> matches = new ArrayList<>();
        long notFound = 0;
        for (int row : rows) {
            int before = matches.size();
            index.find(
                    digests.high(row),
                    digests.low(row),
                    (found, offset) ->
                            matches.add(new Match(row, found.fragment().rowAddress(offset))));
            notFound += matches.size() == before ? 1 : 0;
        }
        List<Placement> inPlace = place(draft.base(), matches);
        if (inPlace != null && inPlace.size() <= MAX_INTERLEAVED_FRAGMENTS) {
            return new LookupResult(staged.withPlacements(inPlace), notFound);
        }
        matches.sort(Comparator.comparingLong(Match::address));
        return new LookupResult(restage(draft, staged, keys, digests, matches), notFound);
    }

    /** Returns null unless rows and offsets rise together within each fragment. */
    private static @Nullable List<Placement> place(Manifest manifest, List<Match> matches) {
        Map<Long, Placement> byFragment = new LinkedHashMap<>();
        Map<Long, Match> lastByFragment = new HashMap<>();
        for (Match match : matches) {
            long fragmentId = match.address() >>> 32;
            Match last = lastByFragment.put(fragmentId, match);
            if (last != null && (match.row() <= last.row() || match.address() <= last.address())) {
                return null;
            }
            byFragment
                    .computeIfAbsent(
                            fragmentId,
                            id -> Placement.empty(
                                    FragmentMark.of(manifest, Objects.requireNonNull(manifest.fragment(id)))))
                    .add(match.row(), (int) match.address());
        }
        return List.copyOf(byFragment.values());
    }

    /** A file with keys holds one buffer of a writer, so it fits in memory. */
    private StagedFile restage(
            Draft draft, StagedFile staged, StagedFile.RowKeys keys, RowTargets digests, List<Match> sorted) {
        int[] order = sorted.stream().mapToInt(Match::row).toArray();
        List<Match> moved = IntStream.range(0, order.length)
                .mapToObj(row -> new Match(row, sorted.get(row).address()))
                .toList();
        int rowCount = Math.toIntExact(staged.file().rows());
        List<FieldVector> values = new ArrayList<>();
        try (ValueReader reader = new ValueReader(table.store(), staged.file(), new BatchMemory(allocator));
                ValueWriter writer = new ValueWriter(
                        table.store(),
                        Staging.newKey(".lance"),
                        staged.schema().schema(),
                        settings.fileOptions().apply(staged.file().layout().version()),
                        allocator)) {
            for (LanceField column : staged.schema().schema().fields()) {
                values.add(reader.read(column, 0, rowCount));
            }
            writer.write(
                    new VectorSchemaRoot(
                            values.stream().map(FieldVector::getField).toList(), values, rowCount),
                    order);
            StagedFile.RowKeys sortedKeys =
                    new StagedFile.RowKeys(keys.columns(), KeyLog.write(table.store(), digests, order));
            return writer.finishStaged(staged.schema(), Objects.requireNonNull(place(draft.base(), moved)), sortedKeys)
                    .withStagedAt(staged.stagedAt());
        } finally {
            values.forEach(FieldVector::close);
        }
    }

    long indexBytes() {
        return index == null ? 0 : index.sizeInBytes();
    }

    @Override
    public void close() {
        if (index != null) {
            index.close();
        }
    }
}
