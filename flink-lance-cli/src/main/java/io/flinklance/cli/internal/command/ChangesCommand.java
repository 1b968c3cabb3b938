package io.flinklance.cli.internal.command;

import io.flinklance.LanceException;
import io.flinklance.cli.internal.output.BatchOutput;
import io.flinklance.cli.internal.output.Destination;
import io.flinklance.cli.internal.output.Format;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.table.ChangedRows;
import io.flinklance.table.TableChanges;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "changes",
        description = "Print the changes made by a range of versions, with _version and _op (+I, -U, +U, -D).")
final class ChangesCommand extends TableCommand {
    private static final Field VERSION = Field.notNullable("_version", new ArrowType.Int(64, true));
    private static final Field OP = Field.notNullable("_op", ArrowType.Utf8.INSTANCE);
    private static final long POLL_MILLIS = 250;

    @Option(
            names = "--from",
            required = true,
            paramLabel = "N",
            description = "The first version whose changes are printed.")
    long from;

    @Option(
            names = "--to",
            paramLabel = "M",
            description = "The last version whose changes are printed. The default is the latest.")
    @Nullable
    Long to;

    @Option(names = "--follow", description = "Wait for new versions, until --to or for ever.")
    boolean follow;

    @Option(
            names = "--columns",
            split = ",",
            paramLabel = "NAME",
            description = "Print these columns, and only changes to them.")
    @Nullable
    List<String> columns;

    @Mixin
    OutputOptions outputOptions;

    @Override
    void checkUsage() {
        requireAtLeast(1, "--from", from);
        requireAtLeast(from, "--to", to);
        if (follow && to == null && outputOptions.format == Format.ARROW) {
            throw wrongUsage("An Arrow file needs an end. Give --to, or use --format jsonl with --follow.");
        }
    }

    @Override
    void run(OpenTable table) throws IOException, InterruptedException {
        long last = lastVersion(table);
        try (TableChanges changes = columns == null
                        ? table.api().changes(from, last)
                        : table.api().changes(from, last, columns);
                BufferAllocator allocator = Allocators.create();
                Destination output = outputOptions.open()) {
            ChangedRows rows = changes.next();
            try (BatchOutput out = output.startBatches(printedSchema(changes.schema()))) {
                for (; rows != null || !changes.isFinished(); rows = changes.next()) {
                    if (rows != null) {
                        write(rows, out, allocator);
                    } else {
                        out.flush();
                        Thread.sleep(POLL_MILLIS);
                    }
                }
                out.finish();
            }
        }
    }

    private static Schema printedSchema(Schema table) {
        List<String> names = table.getFields().stream().map(Field::getName).toList();
        List<Field> fields = new ArrayList<>();
        for (Field added : List.of(VERSION, OP)) {
            fields.add(Field.notNullable(Destination.freeName(added.getName(), names), added.getType()));
        }
        fields.addAll(table.getFields());
        return new Schema(fields);
    }

    private long lastVersion(OpenTable table) {
        if (follow) {
            return to == null ? Long.MAX_VALUE : to;
        }
        long latest = table.snapshots().latest().version();
        long highestNamed = to == null ? from : to;
        if (highestNamed > latest) {
            throw new LanceException(table.uri() + " has no version " + highestNamed + " yet; its latest is " + latest
                    + ". Add --follow to wait for it.");
        }
        return to == null ? latest : to;
    }

    private static void write(ChangedRows changed, BatchOutput out, BufferAllocator allocator) throws IOException {
        int count = changed.rows().getRowCount();
        try (BigIntVector versions = new BigIntVector(VERSION, allocator);
                VarCharVector ops = new VarCharVector(OP, allocator)) {
            for (int row = 0; row < count; row++) {
                versions.setSafe(row, changed.version());
                ops.setSafe(row, changed.kinds().get(row).symbol().getBytes(StandardCharsets.US_ASCII));
            }
            versions.setValueCount(count);
            ops.setValueCount(count);
            List<FieldVector> vectors = new ArrayList<>(List.of(versions, ops));
            vectors.addAll(changed.rows().getFieldVectors());
            out.write(vectors, count);
        }
    }
}
