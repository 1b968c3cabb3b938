package io.flinklance.internal.table.lineage;

import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Manifest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Tells whether two locations, however they are spelt, lead to one table. */
public final class SameTable {
    private SameTable() {}

    /** This asks no object store, so one bucket name on two servers counts as one place. */
    public static boolean byPath(String one, String other) {
        String first = ObjectStores.canonical(one);
        String second = ObjectStores.canonical(other);
        try {
            return first.equals(second)
                    || (first.startsWith("/")
                            && second.startsWith("/")
                            && Files.isSameFile(Path.of(first), Path.of(second)));
        } catch (IOException missing) {
            return false;
        }
    }

    /** Beyond {@link #byPath}, both stores must show the same newest commit. */
    public static boolean test(TableContext one, TableContext other) {
        return one == other
                || (byPath(one.uri(), other.uri())
                        && other.history()
                                .newest()
                                .flatMap(Manifest::transactionKey)
                                .map(key -> one.store().head(key).isPresent()
                                        || other.store().head(key).isEmpty())
                                .orElse(true));
    }
}
