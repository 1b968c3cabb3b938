package io.flinklance.internal.table.mutate.append;

import io.flinklance.internal.connector.model.RowCounts;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.commit.Operation;
import io.flinklance.internal.table.commit.SchemaBinding;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.mutate.Part;
import io.flinklance.internal.table.mutate.PartEdits;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * Commits appended files as new fragments.
 *
 * @param createIfMissing makes a draft a new table of that file version, unless there is a table
 */
public record Appender(boolean mayAddColumns, BiConsumer<Draft, FileVersion> createIfMissing) implements PartEdits {
    @Override
    public Operation plan(List<Part> parts, boolean endOfInput) {
        return draft -> {
            Map<WriteSchema, SchemaBinding> bindings = new HashMap<>();
            List<Fragment> bound = new ArrayList<>();
            parts.stream().map(AppendPart.class::cast).forEach(part -> {
                SchemaBinding binding = bindings.computeIfAbsent(part.schema(), schema -> bind(part, draft));
                part.written().forEach(file -> bound.add(file.toFragment(binding)));
            });
            bound.forEach(draft::addFragment);
        };
    }

    private SchemaBinding bind(AppendPart part, Draft draft) {
        boolean tableWasMissing = part.schema().version() == 0;
        if (tableWasMissing) {
            createIfMissing.accept(draft, part.layout().version());
        }
        return part.schema().bind(draft, mayAddColumns || tableWasMissing);
    }

    @Override
    public RowCounts committed() {
        return new RowCounts(0, 0, 0, 0, 0, 0);
    }
}
