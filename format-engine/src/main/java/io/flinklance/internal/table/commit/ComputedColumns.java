package io.flinklance.internal.table.commit;

import io.flinklance.CommitConflictException;
import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.Ahead;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.store.Uploads;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.ChangedFiles;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.lineage.TableMark;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.scan.FragmentRead;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.internal.table.scan.ScanTask;
import io.flinklance.table.ColumnFunction;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * Adds columns whose values come from existing ones. Files are written outside the commit and kept
 * across attempts; an attempt computes only the fragments that are new, or whose inputs changed. Requests
 * overlap, but the function is called on the caller's thread and in the order of the rows.
 */
public final class ComputedColumns implements Operation {
    private final TableContext table;
    private final WriteSchema outputs;
    private final LanceSchema inputs;
    private final ColumnFunction function;
    private final BufferAllocator allocator;
    private final Map<Long, Computed> computed = new LinkedHashMap<>();
    private final DataFileNames names = new DataFileNames();
    private Manifest upToDateWith;

    /** Whether the last pass ended early, as when its version expired, and so left files of another version than that. */
    private boolean brokeOff;

    /** @param inputs a digest of the input files, which takes far less heap than their entries */
    private record Computed(long rows, UUID inputs, DataFile file) {}

    private ComputedColumns(
            TableContext table,
            LanceSchema columns,
            List<String> inputs,
            ColumnFunction function,
            BufferAllocator allocator) {
        this.table = table;
        this.upToDateWith = table.latest();
        this.outputs = WriteSchema.of(null, columns);
        this.inputs = upToDateWith.schema().select(inputs);
        this.function = function;
        this.allocator = allocator;
    }

    public static CommitResult add(
            TableContext table, LanceSchema columns, List<String> inputs, ColumnFunction function) {
        try (BufferAllocator allocator = Allocators.create()) {
            ComputedColumns operation = new ComputedColumns(table, columns, inputs, function, allocator);
            operation.upToDateWith.requireWritable(table.uri());
            table.onLatest(operation::catchUp);
            // What was appended during the long first pass is computed before the race begins.
            table.onLatest(operation::catchUp);
            return new Committer(table).commit(operation);
        }
    }

    @Override
    public void apply(Draft draft) {
        catchUp(draft.base());
        computed.values().stream().findFirst().ifPresent(oldest -> draft.requireWritten(oldest.file()));
        SchemaBinding binding = outputs.bind(draft, true);
        if (!draft.base().fragments().isEmpty()) {
            Function<Fragment, DataFile> files = fragment -> binding.apply(
                    Objects.requireNonNull(computed.get(fragment.id())).file());
            draft.fillNewColumns(files.apply(draft.base().fragments().first()).layout(), files);
        }
    }

    private Manifest catchUp(Manifest manifest) {
        TableMark.of(upToDateWith).requireSameTable(table, manifest);
        for (LanceField output : outputs.schema().fields()) {
            SchemaEdits.requireFree(manifest.schema(), output.name(), table);
            SchemaChecks.requireNullable(output, output.name(), table);
        }
        for (LanceField input : inputs.fields()) {
            if (!manifest.schema().fieldById(input.id()).equals(Optional.of(input))) {
                throw new CommitConflictException("Column '" + input.name() + "' of " + table.uri()
                        + " was changed or dropped while new columns were computed from it. Nothing was committed.");
            }
        }
        boolean inputsMayDiffer = brokeOff
                || (manifest.version() != upToDateWith.version()
                        && !ChangedFiles.columns(upToDateWith, manifest, inputs).isEmpty());
        brokeOff = true;
        FileResolver resolver = table.resolver(manifest, inputs);
        FileWriteOptions options = FileWriteOptions.defaults(table.requireReadable(manifest));
        Deque<ScanTask> opened = new ArrayDeque<>();
        Iterator<FragmentRead> reads = manifest.fragments().stream()
                .filter(fragment -> {
                    Computed known = computed.get(fragment.id());
                    return known == null
                            || known.rows() != fragment.physicalRows()
                            || (inputsMayDiffer && !known.inputs().equals(digest(resolver.filesOf(fragment))));
                })
                .map(fragment -> {
                    ScanTask task = ScanTask.of(manifest, fragment, resolver.filesOf(fragment), inputs);
                    opened.add(task);
                    long rows = fragment.physicalRows();
                    return FragmentRead.of(task, rows, reader -> reader.selectRange(0, rows));
                })
                .iterator();
        try (Uploads uploads = new Uploads(table.store());
                FragmentWriter writer = FragmentWriter.ofOneFile(table.store(), outputs.schema(), options, allocator)
                        .namedBy(names::next)
                        .uploadingWith(uploads);
                VectorSchemaRoot output =
                        VectorSchemaRoot.create(outputs.schema().toWritableArrow(), allocator);
                Ahead<FragmentReader> readers = FragmentRead.ahead(table, reads, allocator)) {
            try {
                while (readers.hasNext()) {
                    try (FragmentReader reader = readers.next()) {
                        compute(reader, writer, output);
                    }
                    ScanTask task = opened.remove();
                    computed.put(
                            task.fragment().id(),
                            new Computed(task.fragment().physicalRows(), digest(task.files()), writer.finishOneFile()));
                }
            } catch (ObjectNotFoundException | VersionNotFoundException expired) {
                // The next pass keeps the files of this one.
                awaitOrForget(uploads);
                throw expired;
            }
            awaitOrForget(uploads);
        }

        upToDateWith = manifest;
        brokeOff = false;
        return manifest;
    }

    private void awaitOrForget(Uploads uploads) {
        try {
            uploads.await();
        } catch (RuntimeException e) {
            computed.clear();
            throw e;
        }
    }

    private static UUID digest(List<DataFile> files) {
        String entries = files.stream()
                .map(file -> file.baseId() + file.path() + file.layout())
                .collect(Collectors.joining("\n"));
        return UUID.nameUUIDFromBytes(entries.getBytes(StandardCharsets.UTF_8));
    }

    private void compute(FragmentReader reader, FragmentWriter writer, VectorSchemaRoot output) {
        reader.forEach(input -> {
            int count = input.size();
            output.getFieldVectors().forEach(vector -> vector.setInitialCapacity(count));
            output.allocateNew();
            function.compute(input.columns(), output);
            output.setRowCount(count);
            writer.write(output);
        });
    }
}
