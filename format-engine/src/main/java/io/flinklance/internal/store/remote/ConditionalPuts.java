package io.flinklance.internal.store.remote;

import io.flinklance.StorageException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.Pending;
import io.flinklance.internal.store.remote.BucketTraits.ConditionSupport;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Creates objects only if they are absent, which every commit rests on. Some servers ignore that condition, so none is
 * trusted until it has refused the second put of a scratch object. That trial is made once for each bucket and client.
 */
final class ConditionalPuts {
    private static final byte[] SCRATCH = new byte[1];

    private final RemoteRequests requests;
    private final BucketTraits traits;

    ConditionalPuts(RemoteRequests requests) {
        this.requests = requests;
        this.traits = requests.traits();
    }

    boolean putIfAbsent(String key, byte[] data) {
        Optional<String> scratch = tryCondition();
        if (scratch.isEmpty()) {
            requireNoRefusal();
            return putOnce(key, data);
        }
        Pending<Boolean> removal = requests.overlap().start(() -> {
            requests.discard(scratch.get());
            return true;
        });
        try {
            requireNoRefusal();
            return putOnce(key, data);
        } finally {
            removal.get();
        }
    }

    boolean isUntried() {
        return traits.condition == ConditionSupport.UNTRIED;
    }

    /** Makes the trial if it is still to be made, and throws unless the server has passed it. */
    void prove() {
        tryCondition().ifPresent(requests::discard);
        requireNoRefusal();
    }

    void requireNoRefusal() {
        ConditionSupport found = traits.condition;
        if (found == ConditionSupport.IGNORED || found == ConditionSupport.REJECTED) {
            throw new UnsupportedFeatureException("Cannot write to " + requests.describe("") + ": the server "
                    + (found == ConditionSupport.IGNORED ? "ignores" : "rejects")
                    + " If-None-Match on a put, so two commits could overwrite each other. Google Cloud Storage and"
                    + " Alibaba OSS are such servers. Reading works. Write to a store with conditional puts, such as"
                    + " Amazon S3, MinIO, Azure or HDFS, or write here with stock Lance.");
        }
    }

    /**
     * A request whose reply is lost is sent again, and then finds the object that it made itself. So each write carries
     * an id, and after any failure the stored object's id says who won.
     */
    private boolean putOnce(String key, byte[] data) {
        String id = UUID.randomUUID().toString();
        AtomicInteger attempts = new AtomicInteger();
        try {
            requests.run("write", key, (bucket, name) -> {
                attempts.incrementAndGet();
                bucket.putIfAbsent(name, data, id);
            });
            return true;
        } catch (StorageException failure) {
            Optional<Bucket.Head> stored;
            try {
                stored = requests.head(key);
            } catch (StorageException alsoFailed) {
                failure.addSuppressed(alsoFailed);
                throw failure;
            }
            boolean lostOutright = attempts.get() == 1 && RequestFailure.caused(failure, Reason.EXISTS);
            if (stored.isEmpty() && !lostOutright) {
                throw failure;
            }
            return stored.filter(head -> id.equals(head.writeId())).isPresent();
        }
    }

    /** Returns the key of the scratch object, for the caller to remove, if this call made the trial. */
    private Optional<String> tryCondition() {
        if (!isUntried()) {
            return Optional.empty();
        }
        try {
            traits.trial.lockInterruptibly();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw requests.interrupted("write", "", e);
        }
        try {
            if (!isUntried()) {
                return Optional.empty();
            }
            String scratch = Keys.TEMPORARY_PREFIX + UUID.randomUUID();
            traits.condition = trial(scratch);
            return Optional.of(scratch);
        } finally {
            traits.trial.unlock();
        }
    }

    /** Servers word their rejection in many ways, so it counts only if they take the same put without the condition. */
    private ConditionSupport trial(String scratch) {
        if (putScratch(scratch) != ConditionSupport.REJECTED) {
            ConditionSupport found = putScratch(scratch);
            if (found != ConditionSupport.REJECTED) {
                return found;
            }
        }
        requests.run("write", scratch, (bucket, name) -> bucket.put(name, SCRATCH, SCRATCH.length));
        return putScratch(scratch);
    }

    /** Says what the answer means if the object exists. A passing failure proves nothing, and is thrown. */
    private ConditionSupport putScratch(String scratch) {
        try {
            requests.run("write", scratch, (bucket, name) -> bucket.putIfAbsent(name, SCRATCH, scratch));
            return ConditionSupport.IGNORED;
        } catch (StorageException failure) {
            if (RequestFailure.caused(failure, Reason.EXISTS)) {
                return ConditionSupport.HONOURED;
            }
            if (RequestFailure.caused(failure, Reason.REFUSED)) {
                return ConditionSupport.REJECTED;
            }
            throw failure;
        }
    }
}
