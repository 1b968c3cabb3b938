package io.flinklance.internal.table.maintenance;

import io.flinklance.StorageException;
import io.flinklance.internal.store.ObjectStore;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A list of what one expiry is about to remove. It warns off those who would start to hold these versions (see
 * {@link Pins}), and if the expiry dies, it tells the next one which files the removed versions left behind.
 *
 * @param files what only these versions use
 */
record ExpiryJournal(String key, List<Long> versions, Collection<String> files, Instant written) {
    static final String DIRECTORY = "_expiry";

    /** An expiry removes versions only while its journal is younger than half of this. */
    private static final Duration LEASE = Duration.ofHours(1);

    private static final int WRITE_ATTEMPTS = 3;
    private static final Logger LOG = LoggerFactory.getLogger(ExpiryJournal.class);

    /**
     * Returns null if the store keeps refusing the journal. Stores have no common way to say that they are full, so
     * any error counts.
     */
    static @Nullable ExpiryJournal tryWrite(ObjectStore store, List<Long> versions, Collection<String> files) {
        String key = SideFile.key(DIRECTORY, UUID.randomUUID().toString());
        Instant now = Instant.now();
        for (int attempt = 1; ; attempt++) {
            try {
                SideFile.write(store, key, Map.of("versions", versions, "files", files, "written", now.toString()));
                return new ExpiryJournal(key, versions, files, now);
            } catch (StorageException e) {
                if (Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                if (attempt == WRITE_ATTEMPTS) {
                    // The write may have taken effect.
                    store.delete(key);
                    LOG.info("Expiry goes on without a journal, as on a full disk. {}", e.getMessage());
                    return null;
                }
            }
        }
    }

    static List<ExpiryJournal> readAll(ObjectStore store) {
        return SideFile.readAll(store, DIRECTORY).stream()
                .map(file -> new ExpiryJournal(
                        file.key(), file.numbers("versions"), file.texts("files"), file.time("written")))
                .toList();
    }

    /** Returns whether an expiry that may be running means to remove a version of the hold. */
    static boolean announces(ObjectStore store, Hold hold) {
        return readAll(store).stream()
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
