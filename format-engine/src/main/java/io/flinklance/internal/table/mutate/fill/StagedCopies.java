package io.flinklance.internal.table.mutate.fill;

import io.flinklance.CorruptDataException;
import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.OverlapWindow;
import io.flinklance.internal.store.RandomAccessObject;
import io.flinklance.internal.table.mutate.LooseFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs the merges of a fill side by side, and gives them their files. In a fill of random order every merge needs a
 * little of every staged file. So the files of a remote store are fetched once, whole, to local disk, where they serve
 * later attempts and commits too. One thread calls all but {@link #open}.
 */
final class StagedCopies implements AutoCloseable {
    /** Merges run once this much is fetched for them, so that a fill in the table's order needs little disk. */
    private static final long BYTES_PER_ROUND = 256 << 20;

    /** Copies that only another attempt could need are kept while all copies take less than this. */
    private static final long SPARE_BYTES = 1L << 30;

    private static final int PIECE_BYTES = 4 << 20;

    private final ObjectStore store;
    private final Path directory;
    private final long bytesPerRound;
    private final long spareBytes;
    private final Map<String, SpillFile.SpilledObject> copies = new HashMap<>();
    private @Nullable SpillFile spill;

    /** @param bytes estimates the memory that the work takes */
    record MergeJob(List<LooseFile> files, long bytes, Runnable work) {}

    StagedCopies(ObjectStore store, Path directory) {
        this(store, directory, BYTES_PER_ROUND, SPARE_BYTES);
    }

    StagedCopies(ObjectStore store, Path directory, long bytesPerRound, long spareBytes) {
        this.store = store;
        this.directory = directory;
        this.bytesPerRound = bytesPerRound;
        this.spareBytes = spareBytes;
    }

    /**
     * Runs as many jobs at a time as fit the memory, and at least one.
     *
     * @param neededLater tells the keys whose copies must stay
     */
    void run(List<MergeJob> jobs, long memory, Predicate<String> neededLater) {
        if (spill != null && !spill.isOpen()) {
            close();
        }
        Map<String, Integer> lastUse = new HashMap<>();
        for (int i = 0; i < jobs.size(); i++) {
            for (LooseFile file : jobs.get(i).files()) {
                lastUse.put(file.key(), i);
            }
        }
        try (OverlapWindow running = OverlapWindow.ofBytes(store.overlap(), memory)) {
            for (int start = 0; start < jobs.size(); ) {
                int first = start;
                if (sizeInBytes() > spareBytes) {
                    retain(key -> lastUse.getOrDefault(key, -1) >= first || neededLater.test(key));
                }
                start = store.isRemote() ? fetchRound(jobs, first, memory) : jobs.size();
                jobs.subList(first, start).forEach(job -> running.add(job.bytes(), job.work()));
                running.finish();
            }
        }
    }

    /** Returns the position of the first job whose files may still be missing. */
    private int fetchRound(List<MergeJob> jobs, int first, long memory) {
        Map<String, SpillFile.SpilledObject> fetched = new LinkedHashMap<>();
        int end = first;
        for (long bytes = 0; end < jobs.size(); end++) {
            List<LooseFile> missing = jobs.get(end).files().stream()
                    .filter(file -> !copies.containsKey(file.key()) && !fetched.containsKey(file.key()))
                    .toList();
            if (bytes >= bytesPerRound && !missing.isEmpty()) {
                break;
            }
            for (LooseFile file : missing) {
                fetched.computeIfAbsent(file.key(), key -> spill().allocate(store.describe(key), file.sizeBytes()));
                bytes += file.sizeBytes();
            }
        }
        try (OverlapWindow fetching = OverlapWindow.ofBytes(store.overlap(), memory)) {
            fetched.forEach((key, copy) -> {
                for (long at = 0; at < copy.size(); at += PIECE_BYTES) {
                    long position = at;
                    int length = (int) Math.min(PIECE_BYTES, copy.size() - position);
                    fetching.add(length, () -> fetch(key, position, length, copy));
                }
            });
            fetching.finish();
        } catch (RuntimeException e) {
            fetched.values().forEach(SpillFile.SpilledObject::free);
            throw e;
        }
        copies.putAll(fetched);
        return end;
    }

    private void fetch(String key, long position, int length, SpillFile.SpilledObject copy) {
        ByteBuffer piece = ByteBuffer.allocate(length);
        try (RandomAccessObject object = store.open(key, copy.size())) {
            object.read(position, piece);
        } catch (CorruptDataException e) {
            throw Damage.naming("data file " + store.describe(key), e);
        }
        copy.write(position, piece.flip());
    }

    private SpillFile spill() {
        if (spill == null) {
            spill = new SpillFile(directory);
        }
        return spill;
    }

    /** Opens a file of the job that is running on this thread. */
    ValueReader open(LooseFile file, BatchMemory memory) {
        return store.isRemote()
                ? ValueReader.ofCopy(store, file, Objects.requireNonNull(copies.get(file.key())), memory)
                : ValueReader.of(store, file, memory);
    }

    long sizeInBytes() {
        return copies.values().stream().mapToLong(SpillFile.SpilledObject::size).sum();
    }

    /** The room of the other copies is used again, and goes back to the disk with the last one. */
    void retain(Predicate<String> keys) {
        for (String key : List.copyOf(copies.keySet())) {
            if (!keys.test(key)) {
                Objects.requireNonNull(copies.remove(key)).free();
            }
        }
        if (copies.isEmpty()) {
            close();
        }
    }

    @Override
    public void close() {
        SpillFile closing = spill;
        spill = null;
        copies.clear();
        if (closing != null) {
            closing.close();
        }
    }
}
