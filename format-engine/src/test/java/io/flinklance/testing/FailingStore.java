package io.flinklance.testing;

import io.flinklance.StorageException;
import io.flinklance.internal.store.CountingStore;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.Request;
import io.flinklance.internal.store.StoreProvider;
import io.flinklance.internal.store.SubStore;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * A counting store that fails on demand. Whatever opens {@link #uri()}, or a path below it, in this JVM reaches this
 * instance, so a Flink job can be given it as its table's path.
 */
public final class FailingStore extends CountingStore {
    /** Whether a fault strikes before a request acts, or after it, when only the answer is lost. */
    public enum When {
        BEFORE,
        AFTER
    }

    private record Rule(When when, Predicate<Request> matches, Runnable action) {}

    private static final String SCHEME = "failing";
    private static final Map<String, FailingStore> BY_NAME = new ConcurrentHashMap<>();

    private final String name = UUID.randomUUID().toString();
    private final List<Rule> rules = new CopyOnWriteArrayList<>();
    private final AtomicInteger faults = new AtomicInteger();
    private volatile boolean down;
    private volatile Random shuffle;

    private FailingStore(ObjectStore inner) {
        super(inner);
    }

    /** Wraps a store, which is closed with the result. */
    public static FailingStore over(ObjectStore inner) {
        FailingStore store = new FailingStore(inner);
        BY_NAME.put(store.name, store);
        return store;
    }

    /** Wraps a local directory, without fsync. */
    public static FailingStore over(Path directory) {
        return over(ObjectStores.open(directory.toString(), Map.of("fsync", "false")));
    }

    /** Wraps a local directory that poses as a cloud store, so that requests overlap. */
    public static FailingStore remote(Path directory) {
        return over(CountingStore.remote(ObjectStores.open(directory.toString(), Map.of("fsync", "false"))));
    }

    /** Fails the n-th request from now, counting from 1. */
    public void failCall(int n, When when) {
        failCall(n, when, request -> true);
    }

    /** Fails the n-th matching request from now, counting from 1. */
    public void failCall(int n, When when, Predicate<Request> matches) {
        onCall(n, when, matches, this::fail);
    }

    /** Fails every matching request until {@link #heal}. */
    public void failAlways(When when, Predicate<Request> matches) {
        rules.add(new Rule(when, matches, this::fail));
    }

    /** Goes down at the n-th request from now, as if the process had died there, until {@link #heal}. */
    public void crashAtCall(int n, When when) {
        onCall(n, when, request -> true, () -> {
            down = true;
            fail();
        });
    }

    /** Fails a share of all requests until {@link #heal}, half of them after they have acted. */
    public void failRandomly(long seed, double probability) {
        failRandomly(seed, probability, request -> true);
    }

    public void failRandomly(long seed, double probability, Predicate<Request> matches) {
        System.out.println("FailingStore seed: " + seed);
        Random random = new Random(seed);
        for (When when : When.values()) {
            failAlways(when, matches.and(request -> random.nextDouble() < probability / 2));
        }
    }

    /** Runs an action, such as a rival's commit, on the thread of the n-th matching request from now. */
    public void onCall(int n, When when, Predicate<Request> matches, Runnable action) {
        AtomicInteger seen = new AtomicInteger();
        rules.add(new Rule(when, matches.and(request -> seen.incrementAndGet() == n), action));
    }

    /** Holds the next matching request until it is released. */
    public Hold hold(When when, Predicate<Request> matches) {
        Hold hold = new Hold();
        onCall(1, when, matches, hold::arriveAndWait);
        return hold;
    }

    /** Returns listings in random order, as some S3-compatible stores do. */
    public void shuffleListings(long seed) {
        System.out.println("FailingStore listing seed: " + seed);
        shuffle = new Random(seed);
    }

    /** While the store is down, every request fails before it acts. */
    public void setDown(boolean down) {
        this.down = down;
    }

    /** Brings the store up and forgets all rules. */
    public void heal() {
        rules.clear();
        down = false;
        shuffle = null;
    }

    /** How many requests have been failed. */
    public int faults() {
        return faults.get();
    }

    @Override
    public String uri() {
        return SCHEME + "://" + name;
    }

    @Override
    public List<ObjectInfo> list(String dir, String startAfterName, int limit) {
        return shuffled(super.list(dir, startAfterName, limit));
    }

    @Override
    public List<String> listNames(String dir) {
        return shuffled(super.listNames(dir));
    }

    @Override
    public boolean listsInOrderCheaply() {
        return shuffle == null && super.listsInOrderCheaply();
    }

    @Override
    public void close() {
        BY_NAME.remove(name);
        super.close();
    }

    @Override
    protected <T> T send(Request request, Supplier<T> action) {
        if (down) {
            fail();
        }
        applyRules(When.BEFORE, request);
        try {
            return action.get();
        } finally {
            applyRules(When.AFTER, request);
        }
    }

    private void applyRules(When when, Request request) {
        List<Rule> due = rules.stream()
                .filter(rule -> rule.when() == when && rule.matches().test(request))
                .toList();
        due.forEach(rule -> rule.action().run());
    }

    private void fail() {
        throw new StorageException("Injected fault " + faults.incrementAndGet() + " in " + describe(""));
    }

    private <T> List<T> shuffled(List<T> sorted) {
        Random random = shuffle;
        List<T> result = new ArrayList<>(sorted);
        if (random != null) {
            Collections.shuffle(result, random);
        }
        return result;
    }

    /** A request that waits. Closing the hold releases it. */
    public static final class Hold implements AutoCloseable {
        private final CountDownLatch arrived = new CountDownLatch(1);
        private final CountDownLatch released = new CountDownLatch(1);

        public void awaitArrival() {
            await(arrived);
        }

        public void release() {
            released.countDown();
        }

        @Override
        public void close() {
            release();
        }

        private void arriveAndWait() {
            arrived.countDown();
            await(released);
        }

        private static void await(CountDownLatch latch) {
            try {
                if (!latch.await(4, TimeUnit.MINUTES)) {
                    throw new AssertionError("A held request did not arrive or was not released");
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new StorageException("Interrupted while a request was held", e);
            }
        }
    }

    /** Resolves {@code failing://name/path}. */
    public static final class Provider implements StoreProvider {
        @Override
        public boolean supports(String scheme) {
            return scheme.equals(SCHEME);
        }

        @Override
        public ObjectStore open(String uri, Map<String, String> options) {
            String[] parts = uri.replaceAll("^failing:/+|/+$", "").split("/", 2);
            FailingStore store = BY_NAME.get(parts[0]);
            if (store == null) {
                throw new StorageException("The store " + uri + " has been closed");
            }
            return new SubStore(store, parts.length > 1 ? parts[1] : "");
        }
    }
}
