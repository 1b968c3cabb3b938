package io.flinklance.sink.internal.modes;

import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.commit.SchemaBinding;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FileLayout;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.columns.TableSetup;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Data files of one schema that no version names yet.
 *
 * @param fragments at least one, in the order of their rows; each has one file, and all one layout
 */
public record PendingFiles(WriteSchema schema, List<Fragment> fragments) {
    public FileLayout layout() {
        return file(fragments.get(0)).layout();
    }

    public List<String> keys() {
        return fragments.stream().map(fragment -> file(fragment).key()).toList();
    }

    static DataFile file(Fragment fragment) {
        return fragment.rootFiles().get(0);
    }

    /**
     * Adds the rows to the draft, with the table and the columns that it lacks.
     *
     * @return the ids of the new fragments, in the order of the parts and their fragments
     */
    public static List<Long> addAll(List<PendingFiles> parts, Draft draft, SinkSettings settings) {
        Map<WriteSchema, SchemaBinding> bindings = new HashMap<>();
        List<Fragment> bound = new ArrayList<>();
        for (PendingFiles part : parts) {
            SchemaBinding binding = bindings.computeIfAbsent(part.schema, schema -> part.bind(draft, settings));
            part.fragments.forEach(fragment -> bound.add(binding.apply(fragment)));
        }
        return bound.stream().map(draft::addFragment).toList();
    }

    /** Matches the files' columns to the draft's, creating the table and adding columns as needed. */
    public SchemaBinding bind(Draft draft, SinkSettings settings) {
        boolean tableWasMissing = schema.version() == 0;
        if (tableWasMissing) {
            TableSetup.createIfMissing(draft, settings, layout().version());
        }
        return schema.bind(draft, settings.mayAddColumns() || tableWasMissing);
    }
}
