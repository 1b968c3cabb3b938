package io.flinklance.e2e.sink;

import io.flinklance.internal.store.ObjectStores;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.LanceDb;
import io.flinklance.testing.LocalFlink;
import io.flinklance.testing.Storage;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real Lance judges what is left after a run of faults. Set {@code chaos.faults} and {@code chaos.seed} for others. */
@FullSuite
class SinkChaosTest {
    @RegisterExtension
    static final MiniClusterExtension FLINK = LocalFlink.extension(10);

    @TempDir
    Path directory;

    Storage storage() {
        return Storage.LOCAL;
    }

    int faults() {
        return 30;
    }

    @ParameterizedTest(name = "grouped: {0}")
    @ValueSource(booleans = {false, true})
    @Timeout(value = 60, unit = TimeUnit.MINUTES)
    void aTableThatGrows(boolean grouped) throws Exception {
        try (FailingStore store = newStore()) {
            ChaosTable table = new ChaosTable(store, options(), grouped);
            report(
                    grouped,
                    new GrowingTableRun(seed(), table, directory)
                            .survive(Integer.getInteger("chaos.faults", faults())));
        }
    }

    @ParameterizedTest(name = "grouped: {0}")
    @ValueSource(booleans = {false, true})
    @Timeout(value = 60, unit = TimeUnit.MINUTES)
    void aTableThatIsAltered(boolean grouped) throws Exception {
        try (FailingStore store = newStore()) {
            ChaosTable table = new ChaosTable(store, options(), grouped);
            // Without this judge the test is skipped, which must come before any job starts.
            LanceDb.LANCE13.at(table.location(), options());
            report(
                    grouped,
                    new AlteredTableRun(seed(), table, directory)
                            .survive(Integer.getInteger("chaos.faults", faults())));
        }
    }

    /** LanceDB opens only a table whose name has its suffix. */
    private FailingStore newStore() {
        return storage() != Storage.LOCAL
                ? FailingStore.over(ObjectStores.open(storage().server().newUri() + "/table.lance", options()))
                : FailingStore.over(directory.resolve("table.lance"));
    }

    private Map<String, String> options() {
        return storage().options();
    }

    private static long seed() {
        long seed = Long.getLong("chaos.seed", new Random().nextLong());
        System.out.println("Chaos seed: " + seed);
        return seed;
    }

    private static void report(boolean grouped, String summary) {
        System.out.println((grouped ? "Grouped: " : "Flat: ") + summary);
    }
}
