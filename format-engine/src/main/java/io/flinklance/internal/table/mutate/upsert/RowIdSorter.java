package io.flinklance.internal.table.mutate.upsert;

import io.flinklance.internal.arrow.RowTooLargeException;
import io.flinklance.internal.arrow.VectorCopy;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.OverlapWindow;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.FragmentWriter;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.mutate.LooseFile;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.internal.table.scan.ScanTask;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.OutOfMemoryException;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies an upsert's files with their rows in the order of their stable ids, where that pays.
 *
 * <p>Writers know no row ids. In the order of arrival a random upsert takes about 14 bytes a row in the manifest, most of
 * them for a run of one creation version. Ids rise with creation, so in their order each version is one run and an id
 * takes about 2 bytes. A copy is written once, and a flat manifest at every commit.
 */
public final class RowIdSorter {
    private static final Logger LOG = LoggerFactory.getLogger(RowIdSorter.class);

    private static final long MIN_SAVED_BYTES = 64;
    /** A copy must have paid for itself after this many commits. */
    private static final long MAX_COPIED_PER_SAVED_BYTE = 1000;
    /** With the next, this bounds the time that copying adds to a commit. */
    private static final long MAX_BYTES_PER_COMMIT = 64 << 20;

    private static final int MAX_FILES_PER_COMMIT = 16;
    private static final long MAX_WINDOW_BYTES = 16 << 20;
    /** Files are copied side by side while this estimate of their rows fits one window. */
    private static final int DECODED_PER_STORED_BYTE = 4;

    private static final int BATCH_ROWS = 8192;

    private final TableContext table;
    private final Function<FileVersion, FileWriteOptions> fileOptions;
    private final BufferAllocator allocator;

    /** A file with all the rows of a written one. */
    record SortedCopy(LooseFile file, IntUnaryOperator writtenOffset) {
        /** Returns where these rows of the written file are in the copy. */
        RoaringBitmap offsetsOf(RoaringBitmap written) {
            RoaringBitmap offsets = new RoaringBitmap();
            IntStream.range(0, (int) file.rows())
                    .filter(offset -> written.contains(writtenOffset.applyAsInt(offset)))
                    .forEach(offsets::add);
            return offsets;
        }
    }

    private record UnsortedFile(Upserter.NewRows rows, InheritedRowIds ids, long savedBytes) {}

    /** @param fileOptions their memory budget also bounds the rows that are sorted at a time */
    public RowIdSorter(
            TableContext table, Function<FileVersion, FileWriteOptions> fileOptions, BufferAllocator allocator) {
        this.table = table;
        this.fileOptions = fileOptions;
        this.allocator = allocator;
    }

    /** Returns the copies by the key of the written file. */
    Map<String, SortedCopy> sort(List<Upserter.NewRows> files, List<InheritedRowIds> ids, long nextRowId) {
        List<UnsortedFile> candidates = IntStream.range(0, files.size())
                .mapToObj(i -> new UnsortedFile(files.get(i), ids.get(i), savedBytes(ids.get(i), nextRowId)))
                .filter(file -> file.savedBytes() >= MIN_SAVED_BYTES
                        && file.rows().file().sizeBytes() <= MAX_COPIED_PER_SAVED_BYTE * file.savedBytes())
                .sorted(Comparator.comparingLong(UnsortedFile::savedBytes).reversed())
                .toList();
        Map<String, SortedCopy> copies = new ConcurrentHashMap<>();
        long bytesLeft = MAX_BYTES_PER_COMMIT;
        int filesLeft = MAX_FILES_PER_COMMIT;
        try (OverlapWindow copying = OverlapWindow.ofBytes(table.store().overlap(), MAX_WINDOW_BYTES)) {
            for (UnsortedFile candidate : candidates) {
                long bytes = candidate.rows().file().sizeBytes();
                if (bytes <= bytesLeft && filesLeft > 0) {
                    bytesLeft -= bytes;
                    filesLeft--;
                    copying.add(DECODED_PER_STORED_BYTE * bytes, () -> tryCopy(candidate, copies));
                }
            }
            copying.finish();
        }
        return copies;
    }

    private void tryCopy(UnsortedFile candidate, Map<String, SortedCopy> copies) {
        LooseFile file = candidate.rows().file();
        try {
            copies.put(
                    file.key(),
                    copy(
                            file,
                            candidate.rows().schema().schema(),
                            candidate.ids().sortKeys()));
        } catch (OutOfMemoryException | RowTooLargeException e) {
            LOG.debug("The rows of {} are too large to sort, and stay as they are", file.key(), e);
        }
    }

    private static long savedBytes(InheritedRowIds ids, long nextRowId) {
        long[] keys = ids.sortKeys();
        Arrays.sort(keys);
        return ids.lineage(IntUnaryOperator.identity(), nextRowId).sizeInBytes()
                - ids.lineage(offset -> (int) keys[offset], nextRowId).sizeInBytes();
    }

    /** Sorts the keys along with the rows, a window at a time. */
    private SortedCopy copy(LooseFile file, LanceSchema columns, long[] keys) {
        FileWriteOptions options = fileOptions.apply(file.layout().version());
        long windowBytes = Math.min(MAX_WINDOW_BYTES, options.memoryBudget());
        DataFile entry = file.toDataFile();
        ScanTask task = new ScanTask(List.of(), Fragment.unassigned(file.rows(), entry), List.of(entry), columns, true);
        try (FragmentReader reader = new FragmentReader(table, task, allocator);
                FragmentWriter writer = FragmentWriter.ofOneFile(table.store(), columns, options, allocator)) {
            reader.limitRows(windowBytes);
            for (int start = 0; start < keys.length; ) {
                try (VectorSchemaRoot window = VectorSchemaRoot.create(columns.toWritableArrow(), allocator)) {
                    read(reader, start, keys.length, windowBytes, window);
                    writeSorted(window, start, keys, writer);
                    start += window.getRowCount();
                }
            }
            return new SortedCopy(LooseFile.of(writer.finish().get(0)), offset -> (int) keys[offset]);
        }
    }

    private static void read(FragmentReader reader, int start, int end, long maxBytes, VectorSchemaRoot window) {
        window.getFieldVectors().forEach(vector -> vector.setInitialCapacity(Byte.SIZE));
        window.allocateNew();
        int rows = 0;
        for (long bytes = 0; start + rows < end && bytes < maxBytes; ) {
            try (VectorSchemaRoot batch = reader.readSome(start + rows, end - start - rows)) {
                for (int column = 0; column < batch.getFieldVectors().size(); column++) {
                    FieldVector values = batch.getVector(column);
                    VectorCopy.copy(values, 0, window.getVector(column), rows, batch.getRowCount());
                    bytes += values.getBufferSize();
                }
                rows += batch.getRowCount();
            }
        }
        window.setRowCount(rows);
    }

    private void writeSorted(VectorSchemaRoot window, int start, long[] keys, FragmentWriter writer) {
        int end = start + window.getRowCount();
        Arrays.sort(keys, start, end);
        for (int from = start; from < end; from += BATCH_ROWS) {
            int[] rows = Arrays.stream(keys, from, Math.min(end, from + BATCH_ROWS))
                    .mapToInt(key -> (int) key - start)
                    .toArray();
            VectorCopy.withRows(window, rows, allocator, writer::write);
        }
    }
}
