package io.flinklance.internal.table.maintenance;

import io.flinklance.StorageException;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.maintenance.compact.OverlaidColumns;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Manifest;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The whole files that one refresh of a view has in place of overlays, which stock Lance does not know. They lie in the
 * view, so the table keeps its overlays and a refresh races with no writer.
 *
 * <p>A file is named {@code folded-{digest}-{version}-{random}.lance}. The digest of what went into it lets later refreshes
 * take it over, and the version for which it was written tells when no refresh can still be about to publish it.
 */
final class ViewColumns {
    private static final Logger LOG = LoggerFactory.getLogger(ViewColumns.class);
    private static final Pattern NAME = Pattern.compile("folded-([0-9a-f]{32})-(\\d{1,18})-[0-9a-f]{32}\\.lance");

    private final TableContext table;
    private final TableContext view;
    private final Manifest manifest;
    private final Map<String, DataFile> shownByDigest = new HashMap<>();
    private final List<String> writtenKeys = Collections.synchronizedList(new ArrayList<>());
    private volatile boolean used;

    /** @param shown the view's newest manifest, or null */
    ViewColumns(TableContext table, TableContext view, Manifest manifest, @Nullable Manifest shown) {
        this.table = table;
        this.view = view;
        this.manifest = manifest;
        if (shown != null) {
            shown.rootFiles().filter(file -> file.baseId() == DataFile.NO_BASE).forEach(file -> {
                Matcher name = NAME.matcher(file.path());
                if (name.matches()) {
                    shownByDigest.put(name.group(1), file);
                }
            });
        }
    }

    static boolean isFolded(DataFile file) {
        return NAME.matcher(file.path()).matches();
    }

    /** Returns the view's own file for the columns. Several threads may call it at once. */
    DataFile fileFor(OverlaidColumns columns) {
        used = true;
        String digest = digest(columns);
        DataFile file = shownByDigest.get(digest);
        if (file == null) {
            String name = "folded-" + digest + "-" + manifest.version() + "-" + hex(UUID.randomUUID()) + ".lance";
            file = columns.copyTo(view.store(), name, table, manifest);
            writtenKeys.add(file.key());
        }
        return file;
    }

    /** Returns whether {@link #fileFor} would have to write the file. */
    boolean lacks(OverlaidColumns columns) {
        return !shownByDigest.containsKey(digest(columns));
    }

    boolean isUsed() {
        return used;
    }

    /** Removes the files of a refresh that has failed, unless the view shows its version all the same. */
    void abandon() {
        try {
            if (!writtenKeys.isEmpty()
                    && view.log().all().stream().noneMatch(shown -> shown.version() == manifest.version())) {
                view.store().deleteAll(writtenKeys);
            }
        } catch (StorageException e) {
            LOG.warn("Could not remove the files of a failed refresh of {}; the next refresh will", view.uri(), e);
        }
    }

    /** Removes the files that no manifest of the view names, but for those written for a version after the given one. */
    static void removeUnused(TableContext view, long upToVersion) {
        Set<String> unused = new HashSet<>();
        for (String file : view.store().listNames(DataFile.DIRECTORY)) {
            Matcher name = NAME.matcher(file);
            if (name.matches() && Long.parseLong(name.group(2)) <= upToVersion) {
                unused.add(DataFile.DIRECTORY + "/" + file);
            }
        }
        if (unused.isEmpty()) {
            return;
        }
        for (ManifestLocation kept : view.log().all()) {
            Optional<Manifest> shown = view.history().read(kept.key());
            if (shown.isEmpty()) {
                // A later refresh has removed it, and may have taken its files over. That one cleans up.
                return;
            }
            shown.get().rootFiles().forEach(file -> unused.remove(file.key()));
        }
        view.store().deleteAll(List.copyOf(unused));
    }

    private static String digest(OverlaidColumns columns) {
        StringBuilder inputs = new StringBuilder();
        columns.columns().fields().forEach(column -> inputs.append(Arrays.toString(column.allIds())));
        columns.files().forEach(file -> inputs.append(List.of(file.path(), file.baseId(), file.layout())));
        return hex(UUID.nameUUIDFromBytes(inputs.toString().getBytes(StandardCharsets.UTF_8)));
    }

    private static String hex(UUID id) {
        return id.toString().replace("-", "");
    }
}
