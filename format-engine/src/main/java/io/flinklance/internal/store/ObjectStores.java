package io.flinklance.internal.store;

import io.flinklance.LanceException;
import io.flinklance.UnsupportedFeatureException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Opens the store for a location. */
public final class ObjectStores {
    private static final Pattern SCHEME = Pattern.compile("([A-Za-z][A-Za-z0-9+.-]+):/");

    private static final int DELETE_BATCH = 10_000;

    private ObjectStores() {}

    /** Opens a plain path or a URI. The options are those of {@code storage.*}, without the prefix. */
    public static ObjectStore open(String uri, Map<String, String> options) {
        if (uri.isBlank()) {
            throw new LanceException("The table's path is empty. Give a directory, or a file:, s3: or az: URI.");
        }
        String scheme = scheme(uri);
        if (scheme.isEmpty() || scheme.equals("file")) {
            requireKnown(options, "fsync");
            return new LocalStore(
                    scheme.isEmpty() ? LocalPaths.absolute(uri) : LocalPaths.fromUri(uri),
                    flag(options, "fsync", true));
        }
        return provider(scheme)
                .orElseThrow(() -> new UnsupportedFeatureException("There is no store for '" + scheme
                        + ":' paths. Use a local path, s3: or az:, or a Flink file system from inside Flink."))
                .open(uri, options);
    }

    /** Returns the scheme in lower case, which is empty for a plain path. */
    private static String scheme(String uri) {
        Matcher matcher = SCHEME.matcher(uri);
        return matcher.lookingAt() ? matcher.group(1).toLowerCase(Locale.ROOT) : "";
    }

    /** Refuses an option that is neither the store's own nor one that a provider {@link StoreProvider#sharesOption shares}. */
    public static void requireKnown(Map<String, String> options, String ownOption) {
        for (String name : options.keySet()) {
            if (!name.equals(ownOption) && !isShared(name)) {
                throw new LanceException(
                        "Unknown option storage." + name + ". This path takes storage." + ownOption + ".");
            }
        }
    }

    /** Whether a store that has no use for an option ignores it, since it is meant for another. */
    public static boolean isShared(String option) {
        return option.equals("fsync") || providers().anyMatch(provider -> provider.sharesOption(option));
    }

    /** Returns the location in a form that means the same from any working directory. */
    public static String absolute(String uri) {
        return SCHEME.matcher(uri).lookingAt() ? uri : LocalPaths.absolute(uri);
    }

    /** Returns one spelling of a location, for comparing. It asks no store, so links are not followed. */
    public static String canonical(String uri) {
        String scheme = scheme(uri);
        if (scheme.isEmpty() || uri.startsWith("file:")) {
            return scheme.isEmpty() ? LocalPaths.absolute(uri) : LocalPaths.fromUri(uri);
        }
        return provider(scheme)
                .map(provider -> provider.canonical(uri))
                .orElse(uri)
                .replaceFirst("(?<=[^/])/+$", "");
    }

    /** Lists every object in a directory and below it. */
    public static List<ObjectInfo> listTree(ObjectStore store, String dir) {
        try (Pending<List<ObjectInfo>> own = store.overlap().start(() -> store.list(dir))) {
            List<List<ObjectInfo>> below =
                    store.overlap().map(store.listDirectories(dir), name -> listTree(store, Keys.join(dir, name)));
            List<ObjectInfo> objects = new ArrayList<>(own.get());
            below.forEach(objects::addAll);
            return objects;
        }
    }

    /** Shows every object in a directory and below it, in any order. The action may run on several threads at once. */
    public static void forEachInTree(ObjectStore store, String dir, Consumer<ObjectInfo> action) {
        try (OverlapWindow listings = new OverlapWindow(store.overlap())) {
            listings.add(() -> store.forEach(dir, action));
            for (String name : store.listDirectories(dir)) {
                listings.add(() -> forEachInTree(store, Keys.join(dir, name), action));
            }
            listings.finish();
        }
    }

    /** Removes a directory and everything below it, in any order but that a directory goes after its contents. */
    public static void deleteTree(ObjectStore store, String dir) {
        // Both listings end before anything goes, since a file system may fail to list an entry that vanishes
        // meanwhile.
        try (Pending<List<String>> listing = store.overlap().start(() -> store.listNames(dir));
                OverlapWindow removals = new OverlapWindow(store.overlap())) {
            List<String> directories = store.listDirectories(dir);
            List<String> objects = listing.get();
            removals.add(() -> deleteObjectsIn(store, dir, objects));
            for (String name : directories) {
                removals.add(() -> deleteTree(store, Keys.join(dir, name)));
            }
            removals.finish();
        }
        store.delete(dir);
    }

    private static void deleteObjectsIn(ObjectStore store, String dir, List<String> names) {
        for (int from = 0; from < names.size(); from += DELETE_BATCH) {
            store.deleteAll(names.subList(from, Math.min(names.size(), from + DELETE_BATCH)).stream()
                    .map(name -> Keys.join(dir, name))
                    .toList());
        }
    }

    /** Parses an option that is true or false. */
    public static boolean flag(Map<String, String> options, String name, boolean otherwise) {
        String value = options.get(name);
        if (value == null) {
            return otherwise;
        }
        return switch (value.toLowerCase(Locale.ROOT)) {
            case "true" -> true;
            case "false" -> false;
            default -> throw new LanceException("storage." + name + " must be true or false, not '" + value + "'");
        };
    }

    private static Optional<StoreProvider> provider(String scheme) {
        return providers().filter(provider -> provider.supports(scheme)).findFirst();
    }

    private static Stream<StoreProvider> providers() {
        return Stream.of(StoreProvider.class, FallbackStoreProvider.class)
                .flatMap(service -> ServiceLoader.load(service, service.getClassLoader()).stream())
                .map(ServiceLoader.Provider::get);
    }
}
