package io.flinklance.internal.store.remote;

import io.flinklance.StorageException;
import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.remote.Bucket.ListedPage;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One walk through the pages of a directory, which checks their order. The newest version is the first name of a
 * listing, so a server that lists out of order would make an old one look newest. Once a bucket has shown disorder,
 * its directories are listed whole.
 */
final class RemoteListing {
    private static final Logger LOG = LoggerFactory.getLogger(RemoteListing.class);
    private static final int MAX_PAGE_NAMES = 1000;

    /** Two pages of this many names are not in order by chance. */
    private static final int TELLING_PAGE_NAMES = 16;

    private final RemoteRequests requests;
    private final BucketTraits traits;
    private final String dir;
    private final String prefix;
    private final @Nullable String startAfter;
    private final SortedSet<String> directories = new TreeSet<>();
    private @Nullable String previous;
    private @Nullable String continuation;
    private int objectsSeen;
    private boolean ended;

    private RemoteListing(RemoteRequests requests, String dir, @Nullable String startAfterName) {
        this.requests = requests;
        this.traits = requests.traits();
        this.dir = dir;
        String name = requests.name(dir);
        this.prefix = name.isEmpty() || name.endsWith("/") ? name : name + "/";
        this.startAfter = startAfterName == null ? null : prefix + startAfterName;
        this.previous = startAfter;
    }

    static boolean isOrdered(RemoteRequests requests) {
        return !requests.traits().unordered && !requests.bucket().isKnownUnordered();
    }

    static List<ObjectInfo> list(RemoteRequests requests, String dir, @Nullable String startAfterName, int limit) {
        boolean ordered = isOrdered(requests);
        boolean skips = startAfterName != null && !requests.bucket().startsAfter();
        RemoteListing listing = new RemoteListing(requests, dir, ordered && !skips ? startAfterName : null);
        NavigableMap<String, ObjectInfo> found = new TreeMap<>();
        while (!listing.ended && !(ordered && found.size() >= limit && listing.traits.orderedAcrossPages)) {
            int wanted = ordered && !skips ? limit - found.size() : MAX_PAGE_NAMES;
            for (ObjectInfo object : listing.nextPage(wanted)) {
                if (startAfterName == null || object.name().compareTo(startAfterName) > 0) {
                    found.put(object.key(), object);
                }
            }
            if (ordered && listing.traits.unordered) {
                return list(requests, dir, startAfterName, limit);
            }
        }
        return found.values().stream().limit(limit).toList();
    }

    static void forEach(RemoteRequests requests, String dir, Consumer<ObjectInfo> action) {
        new RemoteListing(requests, dir, null).showAll(action);
    }

    static List<String> directories(RemoteRequests requests, String dir) {
        RemoteListing listing = new RemoteListing(requests, dir, null);
        listing.showAll(object -> {});
        return List.copyOf(listing.directories);
    }

    private void showAll(Consumer<ObjectInfo> action) {
        while (!ended) {
            nextPage(MAX_PAGE_NAMES).forEach(action);
        }
    }

    private List<ObjectInfo> nextPage(int wanted) {
        int names = Math.min(traits.orderedAcrossPages ? wanted : Math.max(wanted, TELLING_PAGE_NAMES), MAX_PAGE_NAMES);
        ListedPage page = fetch(Math.max(names, 1));
        if (continuation != null && continuation.equals(page.continuation())) {
            throw new StorageException(
                    "Cannot list " + requests.describe(dir) + ": the server sends the same page again and again.");
        }
        continuation = page.continuation();
        ended = continuation == null;
        List<ObjectInfo> objects = new ArrayList<>();
        for (ObjectInfo object : page.objects()) {
            // Some tools mark a directory with an empty object of its name.
            if (object.key().length() > prefix.length()) {
                checkOrder(object.key());
                objects.add(object.withKey(Keys.join(dir, object.key().substring(prefix.length()))));
            }
        }
        if (objectsSeen >= TELLING_PAGE_NAMES && !objects.isEmpty() && !traits.unordered) {
            traits.orderedAcrossPages = true;
        }
        objectsSeen += objects.size();
        page.directories().stream()
                .filter(name -> name.length() > prefix.length() + 1)
                .forEach(name -> directories.add(name.substring(prefix.length(), name.length() - 1)));
        return objects;
    }

    private ListedPage fetch(int names) {
        try {
            return requests.call("list", dir, (bucket, name) -> bucket.list(prefix, startAfter, continuation, names));
        } catch (StorageException failure) {
            if (startAfter == null || !RequestFailure.caused(failure, Reason.REFUSED)) {
                throw failure;
            }
            // A server without an order cannot start after a name. If that is not the cause, this request fails too.
            requests.run("list", dir, (bucket, name) -> bucket.list(prefix, null, null, 1));
            noteDisorder();
            return new ListedPage(List.of(), List.of(), null);
        }
    }

    private void checkOrder(String name) {
        if (previous != null && name.compareTo(previous) <= 0 && !followsInUtf8(previous, name)) {
            noteDisorder();
        }
        previous = name;
    }

    /** Java's order differs from that of bytes beyond the basic plane, and servers use either. */
    private static boolean followsInUtf8(String earlier, String later) {
        return Arrays.compare(earlier.codePoints().toArray(), later.codePoints().toArray()) < 0;
    }

    private void noteDisorder() {
        if (!traits.unordered && !requests.bucket().isKnownUnordered()) {
            LOG.info("{} is not listed in order, so its bucket's directories are listed whole", requests.describe(dir));
        }
        traits.unordered = true;
    }
}
