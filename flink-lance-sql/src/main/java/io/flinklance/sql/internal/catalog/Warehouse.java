package io.flinklance.sql.internal.catalog;

import io.flinklance.StorageException;
import io.flinklance.common.internal.CommonOptions;
import io.flinklance.common.internal.TableLocation;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.SubStore;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.jspecify.annotations.Nullable;

/**
 * Where a catalog's tables lie: {@code NAME.lance} for the default database, as LanceDB has it, and {@code
 * DATABASE/NAME.lance} for the others. Every name that becomes part of a path is checked here.
 */
final class Warehouse implements AutoCloseable {
    private static final String SUFFIX = ".lance";
    /** Object stores have no empty directories, so a database without tables needs an object. */
    private static final String DATABASE_MARKER = "_database";
    /** A name holds no separator, nothing that a URI would decode or cut off, and not the {@code $} of metadata tables. */
    private static final Pattern NAME = Pattern.compile("(?!\\.)[^/\\\\:%?#$\\p{Cntrl}]+");

    private final Map<String, String> storageOptions = new HashMap<>();
    private final TableLocation root;
    private final ObjectStore store;
    private final String defaultDatabase;

    Warehouse(String folder, String defaultDatabase, Map<String, String> catalogOptions) {
        storageOptions.putAll(catalogOptions);
        storageOptions.keySet().removeIf(key -> !key.startsWith(CommonOptions.STORAGE_PREFIX));
        this.root = new TableLocation(folder, CommonOptions.storageOptions(catalogOptions));
        this.store = root.openStore();
        this.defaultDatabase = defaultDatabase;
    }

    String defaultDatabase() {
        return defaultDatabase;
    }

    /** The keys keep their {@code storage.} prefix. */
    Map<String, String> storageOptions() {
        return storageOptions;
    }

    List<String> databases() {
        Stream<String> others = store.listDirectories("").stream().filter(Warehouse::isDatabaseName);
        return Stream.concat(Stream.of(defaultDatabase), others).distinct().toList();
    }

    boolean hasDatabase(String name) {
        return name.equals(defaultDatabase)
                || (isDatabaseName(name) && databases().contains(name));
    }

    void createDatabase(String name) {
        store.put(Keys.join(directory(name), DATABASE_MARKER), "1\n".getBytes(StandardCharsets.US_ASCII));
    }

    /** Refuses a folder that holds anything but tables: any folder of the warehouse counts as a database. */
    void dropDatabase(String name) {
        if (name.equals(defaultDatabase)) {
            throw new CatalogException("Database '" + name + "' is the warehouse itself and cannot be dropped.");
        }
        String directory = directory(name);
        List<String> tables = tables(name);
        Set<String> folders = tables.stream().map(table -> table + SUFFIX).collect(Collectors.toSet());
        Stream.concat(store.listNames(directory).stream(), store.listDirectories(directory).stream())
                .filter(entry -> !entry.equals(DATABASE_MARKER) && !folders.contains(entry))
                .findFirst()
                .ifPresent(entry -> {
                    throw new CatalogException("Cannot drop database '" + name + "': "
                            + store.describe(Keys.join(directory, entry)) + " is not a table. Move it away first.");
                });
        store.overlap().forEach(tables, table -> dropTable(new ObjectPath(name, table)));
        store.delete(Keys.join(directory, DATABASE_MARKER));
        store.delete(directory);
    }

    List<String> tables(String database) {
        List<ObjectPath> folders = store.listDirectories(directory(database)).stream()
                .filter(name -> name.endsWith(SUFFIX))
                .map(name -> name.substring(0, name.length() - SUFFIX.length()))
                .filter(name -> !name.isBlank())
                .map(name -> new ObjectPath(database, name))
                .toList();
        return existing(folders).stream().map(ObjectPath::getObjectName).toList();
    }

    private List<ObjectPath> existing(List<ObjectPath> paths) {
        return store.overlap().map(paths, path -> Optional.of(path).filter(this::hasTable)).stream()
                .flatMap(Optional::stream)
                .toList();
    }

    /** Reads no manifest, so a damaged table exists too. */
    boolean hasTable(ObjectPath path) {
        if (!isValid(path)) {
            return false;
        }
        try (OpenTable table = open(path)) {
            return table.exists();
        }
    }

    /** Returns whether a table can have this name. It makes no request. */
    boolean isValid(ObjectPath path) {
        String database = path.getDatabaseName();
        return (database.equals(defaultDatabase) || isDatabaseName(database))
                && NAME.matcher(path.getObjectName()).matches();
    }

    TableLocation locate(ObjectPath table) {
        return new TableLocation(Keys.join(store.uri(), directory(table)), root.storageOptions());
    }

    /** Finds the one table called {@code name} or {@code database.name}. Procedures cannot know the current database. */
    TableLocation find(String name) {
        List<ObjectPath> matches = existing(databases().stream()
                .flatMap(database -> Stream.of(
                                name, name.startsWith(database + ".") ? name.substring(database.length() + 1) : "")
                        .filter(table -> !table.isBlank())
                        .map(table -> new ObjectPath(database, table)))
                .toList());
        if (matches.size() != 1) {
            throw new CatalogException(
                    matches.isEmpty()
                            ? "There is no table '" + name + "' in " + store.uri() + "."
                            : "'" + name + "' may mean any of " + matches + ". Name the database too.");
        }
        return locate(matches.get(0));
    }

    /** Returns the columns of the table at a path, or nothing unless the warehouse has a table there. */
    Optional<List<String>> columnsAt(String path) {
        if (!path.startsWith(store.uri() + "/") || !path.endsWith(SUFFIX) || path.contains("/../")) {
            return Optional.empty();
        }
        try (OpenTable table = OpenTable.open(path, root.storageOptions())) {
            return table.exists() ? Optional.of(table.latestDetails().schema().names()) : Optional.empty();
        }
    }

    void dropTable(ObjectPath table) {
        String directory = directory(table);
        if (!store.uri().startsWith("/")) {
            try (OpenTable open = open(table)) {
                open.deleteVersions();
            }
            ObjectStores.deleteTree(store, directory);
            return;
        }
        // A rename ends the table at once, and moves a symbolic link instead of following it.
        File hidden = new File(store.describe(Keys.TEMPORARY_PREFIX + UUID.randomUUID()));
        try {
            Files.move(new File(store.describe(directory)).toPath(), hidden.toPath());
            // A walk holds one entry at a time, of a directory that may have millions.
            Files.walkFileTree(hidden.toPath(), new SimpleFileVisitor<>() {
                @Override
                public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                    Files.deleteIfExists(file);
                    return FileVisitResult.CONTINUE;
                }

                @Override
                public FileVisitResult postVisitDirectory(Path emptied, @Nullable IOException failure)
                        throws IOException {
                    super.postVisitDirectory(emptied, failure);
                    Files.delete(emptied);
                    return FileVisitResult.CONTINUE;
                }
            });
        } catch (IOException e) {
            throw new StorageException("Cannot delete " + store.describe(directory) + ": " + e, e);
        }
    }

    /** Shares the warehouse's store, so that a listing of many tables opens no client for each. */
    private OpenTable open(ObjectPath table) {
        return OpenTable.isolated(new SubStore(store, directory(table)));
    }

    private String directory(ObjectPath table) {
        if (!NAME.matcher(table.getObjectName()).matches()) {
            throw badName("table", table.getObjectName(), "");
        }
        return Keys.join(directory(table.getDatabaseName()), table.getObjectName() + SUFFIX);
    }

    private String directory(String database) {
        if (database.equals(defaultDatabase)) {
            return "";
        }
        if (!isDatabaseName(database)) {
            throw badName("database", database, ", nor end in " + SUFFIX);
        }
        return database;
    }

    private static boolean isDatabaseName(String name) {
        return NAME.matcher(name).matches() && !name.endsWith(SUFFIX);
    }

    private static CatalogException badName(String kind, String name, String more) {
        return new CatalogException("'" + name + "' cannot name a " + kind
                + ": a name may not start with a dot or hold any of / \\ : % ? # $" + more + ".");
    }

    @Override
    public void close() {
        store.close();
    }
}
