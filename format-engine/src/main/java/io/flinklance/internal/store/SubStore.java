package io.flinklance.internal.store;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One directory of another store. Closing it leaves that store open. */
public record SubStore(ObjectStore parent, String directory) implements ObjectStore {
    public SubStore {
        Keys.checked(directory, parent);
    }

    @Override
    public String uri() {
        return Keys.join(parent.uri(), directory);
    }

    @Override
    public String describe(String key) {
        return parent.describe(Keys.join(directory, key));
    }

    @Override
    public byte[] get(String key) {
        return parent.get(inParent(key));
    }

    @Override
    public Optional<ObjectInfo> head(String key) {
        return parent.head(inParent(key)).map(info -> info.withKey(key));
    }

    @Override
    public RandomAccessObject open(String key, long knownSizeOrZero) {
        return parent.open(inParent(key), knownSizeOrZero);
    }

    @Override
    public void put(String key, byte[] data) {
        parent.put(inParent(key), data);
    }

    @Override
    public boolean putIfAbsent(String key, byte[] data) {
        return parent.putIfAbsent(inParent(key), data);
    }

    @Override
    public ObjectWriter create(String key) {
        return parent.create(inParent(key));
    }

    @Override
    public List<ObjectInfo> list(String dir, @Nullable String startAfterName, int limit) {
        return parent.list(inParent(dir), startAfterName, limit).stream()
                .map(info -> info.withKey(Keys.join(dir, info.name())))
                .toList();
    }

    @Override
    public void forEach(String dir, Consumer<ObjectInfo> action) {
        parent.forEach(inParent(dir), info -> action.accept(info.withKey(Keys.join(dir, info.name()))));
    }

    @Override
    public List<String> listNames(String dir) {
        return parent.listNames(inParent(dir));
    }

    @Override
    public List<String> listDirectories(String dir) {
        return parent.listDirectories(inParent(dir));
    }

    @Override
    public boolean listsInOrderCheaply() {
        return parent.listsInOrderCheaply();
    }

    @Override
    public Overlap overlap() {
        return parent.overlap();
    }

    @Override
    public OptionalLong directoryStamp(String dir) {
        return parent.directoryStamp(inParent(dir));
    }

    @Override
    public void delete(String key) {
        parent.delete(inParent(key));
    }

    @Override
    public void deleteAll(List<String> keys) {
        parent.deleteAll(keys.stream().map(this::inParent).toList());
    }

    @Override
    public void close() {}

    private String inParent(String key) {
        return Keys.join(directory, Keys.checked(key, this));
    }
}
