package io.flinklance.internal.table.maintenance;

import io.flinklance.StorageException;
import io.flinklance.internal.store.CountingStore;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.SubStore;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A local directory that costs what a cloud store does: a request for each 1,000 listed objects, and for each 250 that are
 * removed together. It removes those backwards, which is the order that expiry likes least.
 */
final class CloudLikeStore extends CountingStore {
    private static final int PAGE = 1000;
    private static final int BATCH = 250;

    private final ObjectStore directory;
    private final List<String> removed = Collections.synchronizedList(new ArrayList<>());
    private volatile int removalsLeft = Integer.MAX_VALUE;
    private volatile boolean listsInOrder = true;

    CloudLikeStore(Path directory) {
        this(ObjectStores.open(directory.toString(), Tables.NO_FSYNC));
    }

    private CloudLikeStore(ObjectStore directory) {
        super(directory, true);
        this.directory = directory;
    }

    /** Opens a handle that has nothing cached. */
    TableHandle open() {
        return Tables.handle(new SubStore(this, ""));
    }

    /** Returns the keys that went in batches, in the order of their removal. */
    List<String> removed() {
        return List.copyOf(removed);
    }

    void failAfterRemovals(int count) {
        removalsLeft = count;
    }

    void makeReadersProbe() {
        listsInOrder = false;
    }

    @Override
    public boolean listsInOrderCheaply() {
        return listsInOrder;
    }

    @Override
    public OptionalLong directoryStamp(String dir) {
        return OptionalLong.empty();
    }

    @Override
    public List<ObjectInfo> list(String dir, @Nullable String startAfterName, int limit) {
        List<ObjectInfo> found = super.list(dir, startAfterName, limit);
        countFurtherPages(found.size());
        return found;
    }

    @Override
    public List<String> listNames(String dir) {
        List<String> found = super.listNames(dir);
        countFurtherPages(found.size());
        return found;
    }

    @Override
    public void forEach(String dir, Consumer<ObjectInfo> action) {
        list(dir).forEach(action);
    }

    private void countFurtherPages(int objects) {
        for (int listed = PAGE; listed < objects; listed += PAGE) {
            head("next-page");
        }
    }

    @Override
    public void deleteAll(List<String> keys) {
        List<String> backwards = new ArrayList<>(keys);
        Collections.reverse(backwards);
        List<Integer> starts = IntStream.iterate(0, at -> at < keys.size(), at -> at + BATCH)
                .boxed()
                .toList();
        overlap().forEach(starts, start -> {
            delete("batch");
            backwards.subList(start, Math.min(keys.size(), start + BATCH)).forEach(this::remove);
        });
    }

    private synchronized void remove(String key) {
        if (removed.size() >= removalsLeft) {
            throw new StorageException("Injected fault before removing " + key);
        }
        directory.delete(key);
        removed.add(key);
    }
}
