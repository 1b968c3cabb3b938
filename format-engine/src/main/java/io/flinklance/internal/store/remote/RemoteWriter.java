package io.flinklance.internal.store.remote;

import io.flinklance.StorageException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.store.ObjectWriter;
import io.flinklance.internal.store.Pending;
import io.flinklance.internal.store.remote.Bucket.PartUpload;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes a small object with one request, and a large one in parts, filling one part while others are sent.
 *
 * <p>The parts that all writers send in the background share one budget of bytes. Nobody waits for it: a writer that
 * finds it spent waits for a part of its own, or else sends the part itself. So writers cannot block each other.
 */
final class RemoteWriter implements ObjectWriter {
    static final int PART_BYTES = 8 << 20;
    static final int PARTS_UNDER_WAY = 8;
    static final Semaphore BUDGET =
            new Semaphore((int) Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 8));

    private static final Logger LOG = LoggerFactory.getLogger(RemoteWriter.class);

    /** A part in the background, and the bytes of the budget that it still holds. */
    private record SentPart(Pending<String> receipt, AtomicInteger held) {}

    private final RemoteRequests requests;
    private final String key;
    private final Semaphore budget;
    private final String writeId = UUID.randomUUID().toString();
    private final Deque<SentPart> underWay = new ArrayDeque<>();
    private final List<String> receipts = new ArrayList<>();
    private final Lock starting = new ReentrantLock();
    private volatile @Nullable PartUpload upload;
    private @Nullable Pending<Boolean> proof;
    private byte[] buffer = new byte[0];
    private int buffered;
    private int parts;
    private long size;

    /** A file is no commit, so the server's trial runs beside its upload. It only spares writing files in vain. */
    RemoteWriter(RemoteRequests requests, ConditionalPuts conditionalPuts, String key, Semaphore budget) {
        this.requests = requests;
        this.key = key;
        this.budget = budget;
        if (conditionalPuts.isUntried()) {
            proof = requests.overlap().start(() -> {
                conditionalPuts.prove();
                return true;
            });
        } else {
            conditionalPuts.requireNoRefusal();
        }
    }

    @Override
    public void write(ByteBuffer data) {
        while (data.hasRemaining()) {
            if (buffered == partBytes()) {
                sendPart();
            }
            int count = Math.min(data.remaining(), partBytes() - buffered);
            if (buffered + count > buffer.length) {
                grow(buffered + count);
            }
            data.get(buffer, buffered, count);
            buffered += count;
            size += count;
        }
    }

    @Override
    public long finish() {
        if (parts == 0) {
            requests.run("write", key, (bucket, name) -> bucket.put(name, buffer, buffered));
            try {
                awaitProof();
            } catch (UnsupportedFeatureException e) {
                requests.discard(key);
                throw e;
            }
        } else {
            String last = putPart(++parts, buffer, buffered);
            awaitAllBut(0);
            receipts.add(last);
            awaitProof();
            complete();
            upload = null;
        }
        requests.partBuffers().recycle(buffer);
        buffer = new byte[0];
        return size;
    }

    @Override
    public void close() {
        buffer = new byte[0];
        while (!underWay.isEmpty()) {
            SentPart part = underWay.removeLast();
            part.receipt().close();
            budget.release(part.held().getAndSet(0));
        }
        if (proof != null) {
            proof.close();
            proof = null;
        }
        PartUpload unfinished = upload;
        upload = null;
        if (unfinished != null) {
            abort(unfinished);
        }
    }

    /** Parts grow, since an upload may have only 10,000 of them. */
    private int partBytes() {
        return PART_BYTES * (1 + parts / 1000);
    }

    /** A small file gets a small array, since many files can be open at once. */
    private void grow(int needed) {
        int wanted = parts == 0 ? Math.min(2 * needed, PART_BYTES) : partBytes();
        byte[] spare = wanted >= PART_BYTES / 2 && wanted <= PART_BYTES
                ? requests.partBuffers().poll()
                : null;
        byte[] larger = spare != null ? spare : new byte[wanted];
        System.arraycopy(buffer, 0, larger, 0, buffered);
        buffer = larger;
    }

    private void sendPart() {
        byte[] part = buffer;
        int number = parts + 1;
        awaitAllBut(PARTS_UNDER_WAY - 1);
        boolean granted = budget.tryAcquire(part.length);
        while (!granted && !underWay.isEmpty()) {
            awaitAllBut(underWay.size() - 1);
            granted = budget.tryAcquire(part.length);
        }
        if (granted) {
            AtomicInteger held = new AtomicInteger(part.length);
            Pending<String> receipt = requests.overlap().start(() -> {
                try {
                    return putPart(number, part, part.length);
                } finally {
                    requests.partBuffers().recycle(part);
                    budget.release(held.getAndSet(0));
                }
            });
            underWay.add(new SentPart(receipt, held));
        } else {
            receipts.add(putPart(number, part, part.length));
            requests.partBuffers().recycle(part);
        }
        parts = number;
        buffer = new byte[0];
        buffered = 0;
    }

    /** A part that has failed stays, so that the object can never be completed without it. */
    private void awaitAllBut(int count) {
        while (underWay.size() > count) {
            receipts.add(underWay.getFirst().receipt().get());
            underWay.removeFirst();
        }
    }

    private void awaitProof() {
        if (proof != null) {
            proof.get();
        }
    }

    private String putPart(int number, byte[] part, int length) {
        PartUpload started = started();
        return requests.call("write", key, (bucket, name) -> started.putPart(number, part, length));
    }

    /** Whichever part comes first starts the upload. */
    private PartUpload started() {
        try {
            starting.lockInterruptibly();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw requests.interrupted("write", key, e);
        }
        try {
            PartUpload started = upload;
            if (started == null) {
                started = requests.call("write", key, (bucket, name) -> bucket.startUpload(name, writeId));
                upload = started;
            }
            return started;
        } finally {
            starting.unlock();
        }
    }

    private void complete() {
        PartUpload started = started();
        try {
            requests.run("write", key, (bucket, name) -> started.complete(receipts));
        } catch (StorageException failure) {
            // After a lost reply, the repeated request finds the upload gone because it has become the object.
            try {
                if (requests.head(key)
                        .filter(head -> writeId.equals(head.writeId()))
                        .isPresent()) {
                    return;
                }
            } catch (StorageException alsoFailed) {
                failure.addSuppressed(alsoFailed);
            }
            throw failure;
        }
    }

    /** This is tried once, since it often follows a cancellation, which must not wait for a server in trouble. */
    private void abort(PartUpload unfinished) {
        boolean interrupted = Thread.interrupted();
        try {
            unfinished.abort();
        } catch (RuntimeException e) {
            LOG.warn("Parts of {} remain until a lifecycle rule of the bucket removes them", requests.describe(key), e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
