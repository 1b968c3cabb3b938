package io.flinklance.internal.store;

import io.flinklance.internal.store.Request.Kind;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Counts the requests and bytes that pass to another store. It remembers every key until {@link #reset}. */
public class CountingStore implements ObjectStore {
    private record Tally(long requests, long bytes) {
        Tally plus(Tally other) {
            return new Tally(requests + other.requests, bytes + other.bytes);
        }
    }

    private final ObjectStore inner;
    private final Map<Request, Tally> tallies = new ConcurrentHashMap<>();

    private final RoundTrips roundTrips;
    private final boolean posesAsRemote;

    public CountingStore(ObjectStore inner) {
        this(inner, false);
    }

    /** @param posesAsRemote whether to overlap requests and list in order, as a cloud store does, whatever lies below */
    public CountingStore(ObjectStore inner, boolean posesAsRemote) {
        this.inner = inner;
        this.posesAsRemote = posesAsRemote;
        this.roundTrips = new RoundTrips(posesAsRemote ? Overlap.shared() : inner.overlap());
    }

    /** Makes any store behave like a cloud store, without its delay. */
    public static CountingStore remote(ObjectStore inner) {
        return new CountingStore(inner, true);
    }

    /** The length of the longest chain of requests of which each waited for the one before. */
    public long roundTrips() {
        return roundTrips.longestChain();
    }

    public long requests() {
        return sum(request -> true, Tally::requests);
    }

    public long requests(Kind kind) {
        return requests(kind, "");
    }

    public long requests(Kind kind, String keyPrefix) {
        return sum(request -> request.is(kind, keyPrefix), Tally::requests);
    }

    public long bytesRead(String keyPrefix) {
        return sum(request -> request.is(Kind.GET, keyPrefix), Tally::bytes);
    }

    public long bytesWritten(String keyPrefix) {
        return sum(
                request -> request.is(Kind.PUT, keyPrefix) || request.is(Kind.PUT_IF_ABSENT, keyPrefix), Tally::bytes);
    }

    /** The distinct keys with a prefix that requests of a kind have named, sorted. */
    public List<String> keys(Kind kind, String keyPrefix) {
        return tallies.keySet().stream()
                .filter(request -> request.is(kind, keyPrefix))
                .map(Request::key)
                .sorted()
                .toList();
    }

    public void reset() {
        tallies.clear();
        roundTrips.reset();
    }

    /** Makes one request. Every request passes here, so a subclass can delay or fail it. */
    protected <T> T send(Request request, Supplier<T> action) {
        return action.get();
    }

    @Override
    public String uri() {
        return inner.uri();
    }

    @Override
    public String describe(String key) {
        return inner.describe(key);
    }

    @Override
    public byte[] get(String key) {
        byte[] data = call(Kind.GET, key, 0, () -> inner.get(key));
        tallies.merge(new Request(Kind.GET, key), new Tally(0, data.length), Tally::plus);
        return data;
    }

    @Override
    public Optional<ObjectInfo> head(String key) {
        return call(Kind.HEAD, key, 0, () -> inner.head(key));
    }

    @Override
    public RandomAccessObject open(String key, long knownSizeOrZero) {
        long size = sizeOf(key, knownSizeOrZero);
        RandomAccessObject object = inner.open(key, size);
        return new RandomAccessObject() {
            @Override
            public long size() {
                return size;
            }

            @Override
            public void read(long position, ByteBuffer target) {
                run(Kind.GET, key, target.remaining(), () -> object.read(position, target));
            }

            @Override
            public void close() {
                object.close();
            }
        };
    }

    @Override
    public void put(String key, byte[] data) {
        run(Kind.PUT, key, data.length, () -> inner.put(key, data));
    }

    @Override
    public boolean putIfAbsent(String key, byte[] data) {
        return call(Kind.PUT_IF_ABSENT, key, data.length, () -> inner.putIfAbsent(key, data));
    }

    @Override
    public ObjectWriter create(String key) {
        ObjectWriter writer = inner.create(key);
        return new ObjectWriter() {
            private long written;

            @Override
            public void write(ByteBuffer data) {
                written += data.remaining();
                writer.write(data);
            }

            @Override
            public long finish() {
                return call(Kind.PUT, key, written, writer::finish);
            }

            @Override
            public void close() {
                writer.close();
            }
        };
    }

    @Override
    public List<ObjectInfo> list(String dir, @Nullable String startAfterName, int limit) {
        return call(Kind.LIST, dir, 0, () -> inner.list(dir, startAfterName, limit));
    }

    @Override
    public void forEach(String dir, Consumer<ObjectInfo> action) {
        run(Kind.LIST, dir, 0, () -> inner.forEach(dir, action));
    }

    @Override
    public List<String> listNames(String dir) {
        return call(Kind.LIST, dir, 0, () -> inner.listNames(dir));
    }

    @Override
    public List<String> listDirectories(String dir) {
        return call(Kind.LIST, dir, 0, () -> inner.listDirectories(dir));
    }

    @Override
    public boolean listsInOrderCheaply() {
        return posesAsRemote || inner.listsInOrderCheaply();
    }

    @Override
    public Overlap overlap() {
        return roundTrips;
    }

    @Override
    public OptionalLong directoryStamp(String dir) {
        return listsInOrderCheaply() ? OptionalLong.empty() : call(Kind.HEAD, dir, 0, () -> inner.directoryStamp(dir));
    }

    @Override
    public void delete(String key) {
        run(Kind.DELETE, key, 0, () -> inner.delete(key));
    }

    @Override
    public void close() {
        inner.close();
        if (posesAsRemote) {
            roundTrips.close();
        }
    }

    private void run(Kind kind, String key, long bytes, Runnable action) {
        call(kind, key, bytes, () -> {
            action.run();
            return true;
        });
    }

    private <T> T call(Kind kind, String key, long bytes, Supplier<T> action) {
        Request request = new Request(kind, key);
        tallies.merge(request, new Tally(1, bytes), Tally::plus);
        roundTrips.request();
        return send(request, action);
    }

    private long sum(Predicate<Request> wanted, ToLongFunction<Tally> measure) {
        return tallies.entrySet().stream()
                .filter(entry -> wanted.test(entry.getKey()))
                .mapToLong(entry -> measure.applyAsLong(entry.getValue()))
                .sum();
    }
}
