package io.flinklance.benchmarks.tail;

import io.flinklance.benchmarks.support.Arguments;
import io.flinklance.benchmarks.wide.WideTables;
import io.flinklance.internal.store.CountingStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.group.GroupCache;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.LayoutLimits;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Appends one fragment per version, and notes when each became visible. */
final class Appender implements AutoCloseable {
    private final WideTables wide;
    private final TableContext table;
    private final List<Double> manifestWrites = new ArrayList<>();

    /** Creates the table. No job reads the fragments that it begins with, so they get no files. */
    Appender(Path directory, Arguments arguments, int fragments, LayoutLimits limits) {
        this.wide = new WideTables(directory, arguments.integer("columns"), arguments.integer("rows"), false);
        this.table = new TableContext(
                new CountingStore(ObjectStores.open(directory.toString(), WideTables.storageOptions(false))) {
                    @Override
                    public boolean putIfAbsent(String key, byte[] data) {
                        if (key.endsWith(".manifest") && key.startsWith(ManifestNaming.DIRECTORY)) {
                            manifestWrites.add(TailJob.nowMillis());
                        }
                        return super.putIfAbsent(key, data);
                    }
                },
                Map.of(),
                GroupCache.isolated(),
                limits);
        wide.createGrouped(table, fragments, false, wide::fragmentWithoutFile);
    }

    /** Returns the time just before the append's manifest was written. A fold may follow it. */
    double append() {
        Fragment fragment = wide.newFragment();
        manifestWrites.clear();
        new Committer(table).commit(draft -> draft.addFragment(fragment));
        return manifestWrites.get(0);
    }

    long version() {
        return table.latest().version();
    }

    @Override
    public void close() {
        table.close();
    }
}
