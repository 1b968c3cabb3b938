package io.flinklance.internal.table.maintenance;

import io.flinklance.LanceException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.table.TableContext;
import io.flinklance.maintenance.Tag;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** A table's tags, in stock Lance's files. */
public final class Tags {
    static final String DIRECTORY = "_refs/tags";
    private static final Pattern NAME = Pattern.compile("(?!\\.|.*\\.\\.|.*\\.(lock)?$)[\\p{L}\\p{N}._-]{1,200}");

    private final TableContext table;
    private final ObjectStore store;

    public Tags(TableContext table) {
        this.table = table;
        this.store = table.store();
    }

    /** Leaves out tags on branches, whose version numbers are the branch's own. */
    public List<Tag> list() {
        return SideFile.readAll(store, DIRECTORY).stream()
                .filter(file -> !file.has("branch"))
                .map(file -> new Tag(file.name(), file.number("version")))
                .toList();
    }

    /** @throws VersionNotFoundException if there is no such tag */
    public long version(String name) {
        SideFile file = SideFile.read(store, key(name)).orElseThrow(() -> unknown(name));
        if (file.has("branch")) {
            throw new UnsupportedFeatureException("Tag '" + name + "' of " + table.uri() + " names version "
                    + file.number("version") + " of the branch '" + file.text("branch") + "'. Read that version of "
                    + store.describe("tree/" + file.text("branch")) + " instead.");
        }
        return file.number("version");
    }

    public void create(String name, long version) {
        String key = key(name);
        boolean created = new Pins(table).holding(version, false, location -> {
            String now = Instant.now().toString();
            Map<String, Object> tag =
                    Map.of("version", version, "manifestSize", location.size(), "createdAt", now, "updatedAt", now);
            return store.putIfAbsent(key, SideFile.encode(tag));
        });
        if (!created && version(name) != version) {
            throw new LanceException(table.uri() + " already has a tag '" + name + "', on version " + version(name)
                    + ". Delete it first, or choose another name.");
        }
    }

    public void delete(String name) {
        store.delete(store.head(key(name)).orElseThrow(() -> unknown(name)).key());
    }

    private VersionNotFoundException unknown(String name) {
        if (table.log().newest().isEmpty()) {
            throw table.log().notFound();
        }
        List<String> names = list().stream().map(Tag::name).limit(50).toList();
        return new VersionNotFoundException(table.uri() + " has no tag '" + name + "'. "
                + (names.isEmpty() ? "It has none." : "It has " + names + "."));
    }

    private static String key(String name) {
        if (!NAME.matcher(name).matches()) {
            throw new LanceException(
                    "'" + name + "' cannot name a tag. Use up to 200 letters, digits, '-', '_' and single"
                            + " dots between them, and do not end with '.lock'.");
        }
        return SideFile.key(DIRECTORY, name);
    }
}
