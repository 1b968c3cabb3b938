package io.flinklance.internal.store;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The objects below one directory. Keys are relative and separated by {@code /}; the empty string names the root
 * directory. Trouble is a {@link io.flinklance.StorageException}, and a missing object its subclass {@link
 * ObjectNotFoundException}. A store is thread-safe.
 */
public interface ObjectStore extends AutoCloseable {
    /** Returns the root, absolute and without secrets or a closing slash. */
    String uri();

    /** Returns the absolute location of a key, for errors and base paths. */
    default String describe(String key) {
        return key.isEmpty() ? uri() : uri() + "/" + key;
    }

    byte[] get(String key);

    /** Returns the object's bytes, or empty if it does not exist. */
    default Optional<byte[]> find(String key) {
        try {
            return Optional.of(get(key));
        } catch (ObjectNotFoundException e) {
            return Optional.empty();
        }
    }

    Optional<ObjectInfo> head(String key);

    /** Returns the size of an object that must exist. Makes a request only if it is not known. */
    default long sizeOf(String key, long knownSizeOrZero) {
        return knownSizeOrZero > 0
                ? knownSizeOrZero
                : head(key)
                        .orElseThrow(() -> new ObjectNotFoundException(describe(key), null))
                        .size();
    }

    /** Opens an object for ranged reads. A missing object may go unnoticed until the first read. */
    RandomAccessObject open(String key, long knownSizeOrZero);

    /** Creates or replaces an object atomically. */
    void put(String key, byte[] data);

    /** Creates an object atomically, or returns false if it exists. After an exception the outcome is unknown. */
    boolean putIfAbsent(String key, byte[] data);

    /** Starts an object that appears under its key once it is finished. */
    ObjectWriter create(String key);

    /** Lists up to {@code limit} objects directly in a directory, sorted by key. An absent directory is empty. */
    List<ObjectInfo> list(String dir, @Nullable String startAfterName, int limit);

    /** Lists every object directly in a directory, sorted by key. */
    default List<ObjectInfo> list(String dir) {
        return list(dir, null, Integer.MAX_VALUE);
    }

    /** Shows every object directly in a directory, in any order. Stores that can do so hold only a few at a time. */
    default void forEach(String dir, Consumer<ObjectInfo> action) {
        list(dir).forEach(action);
    }

    /** Lists the sorted names, without the directory, of the objects directly in it. */
    default List<String> listNames(String dir) {
        List<String> names = new ArrayList<>();
        forEach(dir, object -> names.add(object.name()));
        names.sort(null);
        return names;
    }

    /** Lists the sorted names of the directories directly in a directory. */
    List<String> listDirectories(String dir);

    /** Whether a limited listing costs the same however large the directory is. */
    default boolean listsInOrderCheaply() {
        return false;
    }

    /** Whether a request costs so much that readers should merge ranges and read ahead. */
    default boolean isRemote() {
        return overlap().isParallel();
    }

    /** Returns the way to have several requests to this store under way at once. */
    default Overlap overlap() {
        return Overlap.NONE;
    }

    /** Returns a value that changes when an entry of the directory comes or goes, if the store has one. */
    default OptionalLong directoryStamp(String dir) {
        return OptionalLong.empty();
    }

    /** Removes an object, or an empty directory. Removing what does not exist is no error. */
    void delete(String key);

    /** Removes objects in any order. After an exception, any of them may remain. */
    default void deleteAll(List<String> keys) {
        overlap().forEach(keys, this::delete);
    }

    @Override
    void close();
}
