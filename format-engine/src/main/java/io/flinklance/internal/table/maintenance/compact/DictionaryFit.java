package io.flinklance.internal.table.maintenance.compact;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.file.write.DictionaryRoom;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.scan.FragmentBatch;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.internal.table.scan.ScanTask;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.BufferAllocator;

/** Finds the fragments whose narrow dictionary columns fit one file together, by reading those columns. */
final class DictionaryFit {
    private final TableContext table;
    private final Manifest manifest;
    private final LanceSchema columns;
    private final FileResolver resolver;

    DictionaryFit(TableContext table, Manifest manifest) {
        this.table = table;
        this.manifest = manifest;
        this.columns = manifest.schema().retain(DictionaryRoom::isNeededFor);
        this.resolver = table.resolver(manifest, columns);
    }

    /** Returns how many fragments from the start of the list fit, and at least one. */
    int fitting(List<Long> fragments) {
        if (columns.fields().isEmpty() || fragments.size() == 1) {
            return fragments.size();
        }
        DictionaryRoom room = DictionaryRoom.ofNewFile(columns, manifest.fileVersion());
        int count = 0;
        while (count < fragments.size()
                && admit(room, Objects.requireNonNull(manifest.fragment(fragments.get(count))))) {
            count++;
        }
        return Math.max(1, count);
    }

    private boolean admit(DictionaryRoom room, Fragment fragment) {
        ScanTask task = ScanTask.of(manifest, fragment, resolver.filesOf(fragment), columns);
        try (BufferAllocator allocator = Allocators.create();
                FragmentReader reader = new FragmentReader(table, task, allocator)) {
            reader.selectRange(0, fragment.physicalRows());
            while (room.shortage() == null) {
                try (FragmentBatch batch = reader.next()) {
                    if (batch == null) {
                        return true;
                    }
                    room.admit(batch.columns(), 0, batch.size());
                }
            }
        }
        return false;
    }
}
