package io.flinklance.internal.store.remote;

import io.flinklance.StorageException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectWriter;
import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.store.RandomAccessObject;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A directory of a cloud store. Opening it makes no request, and closing the last one closes what they shared. */
public final class RemoteStore implements ObjectStore {
    private final RemoteLocation location;
    private final RemoteRequests requests;
    private final ConditionalPuts conditionalPuts;
    private final Semaphore uploadBudget;

    public RemoteStore(RemoteLocation location, RemoteSettings settings, RequestLimits limits) {
        this(location, settings, limits, RetryClock.SYSTEM, RemoteWriter.BUDGET);
    }

    RemoteStore(
            RemoteLocation location,
            RemoteSettings settings,
            RequestLimits limits,
            RetryClock clock,
            Semaphore uploadBudget) {
        this.location = location;
        this.requests = new RemoteRequests(location, settings, limits, clock);
        this.conditionalPuts = new ConditionalPuts(requests);
        this.uploadBudget = uploadBudget;
    }

    @Override
    public String uri() {
        return location.uri();
    }

    @Override
    public byte[] get(String key) {
        return requests.call("read", checked(key), Bucket::get);
    }

    @Override
    public Optional<ObjectInfo> head(String key) {
        return requests.head(checked(key)).map(found -> found.info().withKey(key));
    }

    @Override
    public RandomAccessObject open(String key, long knownSizeOrZero) {
        return new RemoteObject(requests, checked(key), sizeOf(key, knownSizeOrZero));
    }

    @Override
    public void put(String key, byte[] data) {
        requests.run("write", writable(key), (bucket, name) -> bucket.put(name, data, data.length));
    }

    @Override
    public boolean putIfAbsent(String key, byte[] data) {
        return conditionalPuts.putIfAbsent(writable(key), data);
    }

    @Override
    public ObjectWriter create(String key) {
        return new RemoteWriter(requests, conditionalPuts, writable(key), uploadBudget);
    }

    @Override
    public List<ObjectInfo> list(String dir, @Nullable String startAfterName, int limit) {
        return RemoteListing.list(requests, checked(dir), startAfterName, limit);
    }

    @Override
    public void forEach(String dir, Consumer<ObjectInfo> action) {
        RemoteListing.forEach(requests, checked(dir), action);
    }

    @Override
    public List<String> listDirectories(String dir) {
        return RemoteListing.directories(requests, checked(dir));
    }

    @Override
    public boolean listsInOrderCheaply() {
        return RemoteListing.isOrdered(requests);
    }

    @Override
    public boolean isRemote() {
        return true;
    }

    @Override
    public Overlap overlap() {
        return requests.overlap();
    }

    @Override
    public void delete(String key) {
        deleteAll(List.of(key));
    }

    @Override
    public void deleteAll(List<String> keys) {
        List<String> objects = keys.stream()
                .map(this::writable)
                .filter(key -> !requests.name(key).isEmpty())
                .toList();
        if (objects.size() == 1) {
            requests.delete(objects.get(0));
            return;
        }
        List<List<String>> batches = new ArrayList<>();
        for (int from = 0; from < objects.size(); from += Bucket.BATCH_NAMES) {
            batches.add(objects.subList(from, Math.min(from + Bucket.BATCH_NAMES, objects.size())));
        }
        List<Optional<List<String>>> outcomes = overlap().map(batches, this::deleteBatch);
        List<String> remaining = new ArrayList<>();
        for (int i = 0; i < batches.size(); i++) {
            remaining.addAll(outcomes.get(i).orElse(batches.get(i)));
        }
        // A key that a batch could not remove gets its retries here, or an error that names it.
        overlap().forEach(remaining, requests::delete);
        if (!outcomes.isEmpty() && outcomes.stream().allMatch(Optional::isEmpty)) {
            requests.traits().lacksBatchDeletes = true;
        }
    }

    @Override
    public void close() {
        requests.close();
    }

    /** Returns the keys that may remain, or nothing if the server does not take the request. */
    private Optional<List<String>> deleteBatch(List<String> keys) {
        if (requests.traits().lacksBatchDeletes) {
            return Optional.empty();
        }
        List<String> names = keys.stream().map(requests::name).toList();
        try {
            Set<String> kept =
                    Set.copyOf(requests.call("delete", keys.get(0), (bucket, first) -> bucket.deleteBatch(names)));
            // A name that comes back in another spelling could be any of them.
            return Optional.of(
                    names.containsAll(kept)
                            ? keys.stream()
                                    .filter(key -> kept.contains(requests.name(key)))
                                    .toList()
                            : keys);
        } catch (StorageException e) {
            if (RequestFailure.caused(e, Reason.REFUSED) || RequestFailure.caused(e, Reason.ABSENT)) {
                return Optional.empty();
            }
            throw e;
        }
    }

    private String checked(String key) {
        return Keys.checked(key, this);
    }

    private String writable(String key) {
        if (location.whyReadOnly() != null) {
            throw new UnsupportedFeatureException("Cannot write to " + uri() + " " + location.whyReadOnly());
        }
        return checked(key);
    }
}
