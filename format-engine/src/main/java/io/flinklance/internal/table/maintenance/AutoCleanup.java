package io.flinklance.internal.table.maintenance;

import io.flinklance.internal.table.manifest.Manifest;
import java.util.Map;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Warns, once, that stock Lance's writers are set to remove old versions as they commit. They ignore consumers and
 * views.
 */
public final class AutoCleanup {
    private static final Logger LOG = LoggerFactory.getLogger(AutoCleanup.class);
    private static final String PREFIX = "lance.auto_cleanup.";

    private final String table;
    private final String holder;
    private boolean warned;

    /** @param holder who relies on old versions, such as {@code consumer 'a'} */
    public AutoCleanup(String table, String holder) {
        this.table = table;
        this.holder = holder;
    }

    public void check(Manifest manifest) {
        // Without an interval, Lance ignores the other keys.
        if (!warned && manifest.config().containsKey(PREFIX + "interval")) {
            warned = true;
            Map<String, String> settings = new TreeMap<>(manifest.config());
            settings.keySet().removeIf(key -> !key.startsWith(PREFIX));
            LOG.warn(
                    "The config of {} has {}, so a commit by stock Lance can remove versions that {} holds. Remove these keys with Lance, and expire versions with flink-lance instead.",
                    table,
                    settings,
                    holder);
        }
    }
}
