package io.flinklance.internal.table.maintenance.compact;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.file.write.DictionaryRoom;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.Ahead;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.scan.FragmentBatch;
import io.flinklance.internal.table.scan.FragmentRead;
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
        try (BufferAllocator allocator = Allocators.create()) {
            // The room may be full at any fragment, so no more are opened ahead than have fitted so far.
            while (count < fragments.size()) {
                List<Long> next = fragments.subList(count, Math.min(fragments.size(), 2 * count + 2));
                try (Ahead<FragmentReader> readers = FragmentRead.ahead(
                        table, next.stream().map(this::readOf).iterator(), allocator)) {
                    for (; readers.hasNext(); count++) {
                        if (!admit(room, readers.next())) {
                            return Math.max(1, count);
                        }
                    }
                }
            }
        }
        return count;
    }

    private FragmentRead readOf(long id) {
        Fragment fragment = Objects.requireNonNull(manifest.fragment(id));
        ScanTask task = ScanTask.of(manifest, fragment, resolver.filesOf(fragment), columns);
        return FragmentRead.of(task, fragment.physicalRows(), reader -> reader.selectRange(0, fragment.physicalRows()));
    }

    private static boolean admit(DictionaryRoom room, FragmentReader reader) {
        try (reader) {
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
