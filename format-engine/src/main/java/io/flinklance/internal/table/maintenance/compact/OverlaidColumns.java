package io.flinklance.internal.table.maintenance.compact;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.scan.FragmentReader;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.roaringbitmap.RoaringBitmap;

/**
 * Columns of one fragment that have the same overlays, and so are folded into one file.
 *
 * @param files all that hold these columns, as a {@link FileResolver} gives them
 */
public record OverlaidColumns(Fragment fragment, LanceSchema columns, List<DataFile> files) {

    /** Walks the fragments as the stream is consumed. It loads nothing for a table that cannot have overlays. */
    static Stream<OverlaidColumns> in(TableContext table, Manifest manifest, LanceSchema projection) {
        ColumnGroups groups = manifest.groups();
        if (groups == null || !groups.isPaged() || projection.fields().isEmpty()) {
            return Stream.empty();
        }
        FileResolver resolver = table.resolver(manifest, projection);
        return manifest.fragments().stream()
                .flatMap(fragment -> of(fragment, resolver.filesOf(fragment), projection).stream());
    }

    public static List<OverlaidColumns> of(Fragment fragment, List<DataFile> files, LanceSchema schema) {
        List<DataFile> overlays =
                files.stream().filter(file -> file.level() > 0).toList();
        if (overlays.isEmpty()) {
            return List.of();
        }
        Map<List<String>, List<LanceField>> alike = new LinkedHashMap<>();
        for (LanceField column : schema.fields()) {
            List<String> paths = overlays.stream()
                    .filter(overlay -> FragmentReader.holds(overlay.layout(), column))
                    .map(DataFile::path)
                    .toList();
            if (!paths.isEmpty()) {
                alike.computeIfAbsent(paths, unused -> new ArrayList<>()).add(column);
            }
        }
        return alike.values().stream()
                .map(schema::withFields)
                .map(columns -> new OverlaidColumns(fragment, columns, narrowed(files, columns)))
                .toList();
    }

    static List<DataFile> narrowed(List<DataFile> files, LanceSchema columns) {
        return DataFile.narrowing(id -> columns.fieldById(id).isPresent()).apply(files);
    }

    /** A whole file counts in full, though it may hold other columns too. */
    long bytes() {
        return files.stream().mapToLong(DataFile::sizeBytes).sum();
    }

    /** Returns the size of the copy for a {@link CopyWindow}. */
    public long copySize() {
        return CopyWindow.sizeOf(columns, fragment.physicalRows(), bytes());
    }

    long overlayBytes() {
        return files.stream()
                .filter(file -> file.level() > 0)
                .mapToLong(DataFile::sizeBytes)
                .sum();
    }

    /** Writes the columns as one whole file into the data directory of another table. The caller owns the file. */
    public DataFile copyTo(ObjectStore target, String name, TableContext table, Manifest manifest) {
        try (BufferAllocator allocator = Allocators.create();
                RowCopier copier = new RowCopier(table, FileWriteOptions::defaults, allocator, null)) {
            return copier.copyTo(target, () -> name, manifest, List.of(asSource()), columns, rows -> {});
        }
    }

    /** A column file has the deleted rows too. */
    CopiedFragment asSource() {
        return new CopiedFragment(fragment, files, new RoaringBitmap(), new RoaringBitmap(), false);
    }
}
