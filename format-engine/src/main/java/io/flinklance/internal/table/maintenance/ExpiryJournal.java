package io.flinklance.internal.table.maintenance;

import io.flinklance.StorageException;
import io.flinklance.internal.store.ObjectStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A list of what one expiry is about to remove. It warns off those who would start to hold these versions (see
 * {@link Pins}), and if the expiry dies, it tells the next one which files the removed versions left behind.
 *
 * @param keys a long list of files is spread over several objects, each of which reads as a journal of its own
 */
record ExpiryJournal(List<String> keys, List<Long> versions, Instant written) {
    static final String DIRECTORY = "_expiry";

    /** An expiry removes versions only while its journal is younger than half of this. */
    private static final Duration LEASE = Duration.ofHours(1);

    private static final int WRITE_ATTEMPTS = 3;
    static final int FILES_PER_OBJECT = 100_000;
    private static final Logger LOG = LoggerFactory.getLogger(ExpiryJournal.class);

    /**
     * Returns null if the store keeps refusing the journal. Stores have no common way to say that they are full, so
     * any error counts.
     *
     * @param files what only these versions use
     */
    static @Nullable ExpiryJournal tryWrite(ObjectStore store, List<Long> versions, Collection<String> files) {
        ExpiryJournal journal = new ExpiryJournal(new ArrayList<>(), versions, Instant.now());
        List<String> all = List.copyOf(files);
        for (int from = 0; from == 0 || from < all.size(); from += FILES_PER_OBJECT) {
            if (!journal.tryAdd(store, all.subList(from, Math.min(all.size(), from + FILES_PER_OBJECT)))) {
                // The write may have taken effect.
                journal.delete(store);
                return null;
            }
        }
        return journal;
    }

    private boolean tryAdd(ObjectStore store, List<String> files) {
        String key = SideFile.key(DIRECTORY, UUID.randomUUID().toString());
        keys.add(key);
        for (int attempt = 1; ; attempt++) {
            try {
                SideFile.write(store, key, Map.of("versions", versions, "files", files, "written", written.toString()));
                return true;
            } catch (StorageException e) {
                if (Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                if (attempt == WRITE_ATTEMPTS) {
                    LOG.info("Expiry goes on without a journal, as on a full disk. {}", e.getMessage());
                    return false;
                }
            }
        }
    }

    /** @param files is told of each file that a journal lists */
    static List<ExpiryJournal> readAll(ObjectStore store, Consumer<String> files) {
        return SideFile.stream(store, DIRECTORY)
                .map(file -> {
                    file.texts("files").forEach(files);
                    return new ExpiryJournal(List.of(file.key()), file.numbers("versions"), file.time("written"));
                })
                .toList();
    }

    void delete(ObjectStore store) {
        store.overlap().forEach(keys, store::delete);
    }

    /** Returns whether an expiry that may be running means to remove a version of the hold. */
    static boolean announces(ObjectStore store, Hold hold) {
        return readAll(store, file -> {}).stream()
                .filter(journal -> !Ages.exceeds(journal.written, LEASE))
                .anyMatch(journal -> journal.versions.stream().anyMatch(hold::covers));
    }

    boolean allowsRemoving() {
        return !Ages.exceeds(written, LEASE.dividedBy(2));
    }

    /** Returns whether the expiry that wrote this journal can remove no further version. */
    boolean isSpent(Set<Long> remainingVersions) {
        return Ages.exceeds(written, LEASE) || versions.stream().noneMatch(remainingVersions::contains);
    }
}
