package io.flinklance.testing;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.proto.TableProto;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.CommitResult;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.commit.Operation;
import io.flinklance.internal.table.group.GroupCache;
import io.flinklance.internal.table.manifest.LayoutLimits;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import io.flinklance.table.TableOptions;
import io.flinklance.table.TableVersion;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Writes and reads tables as plain Java rows. Schemas are written as for {@link Schemas#parse}. */
public final class Tables {
    public static final Map<String, String> NO_FSYNC = Map.of("fsync", "false");

    /** With these, a few fragments fill pages of several levels, and a few columns a schema base. */
    public static final LayoutLimits TINY_PAGES = new LayoutLimits(2, 256, 48, 2);

    private Tables() {}

    /** A handle with a group cache of its own, on a directory that need not hold a table yet. */
    public static TableHandle handle(Path directory) {
        return handle(ObjectStores.open(directory.toString(), NO_FSYNC));
    }

    public static TableHandle handle(ObjectStore store, LayoutLimits limits) {
        return new TableHandle(new TableContext(store, Map.of(), GroupCache.isolated(), limits));
    }

    public static TableHandle handleWithTinyPages(Path directory) {
        return handle(ObjectStores.open(directory.toString(), NO_FSYNC), TINY_PAGES);
    }

    public static TableHandle handle(ObjectStore store) {
        return new TableHandle(TableContext.isolated(store));
    }

    /** Appends, creating a flat table if there is none. */
    public static CommitResult append(TableHandle table, String schema, List<? extends List<?>> rows) {
        return write(table, RowWrites.Intent.CREATE_OR_APPEND, TableOptions.defaults(), schema, rows);
    }

    /** @param groups a column-groups setting, or "flat" */
    public static CommitResult create(TableHandle table, String groups, String schema, List<? extends List<?>> rows) {
        TableOptions options = TableOptions.defaults();
        return write(
                table,
                RowWrites.Intent.CREATE,
                groups.equals("flat") ? options : options.withColumnGroups(groups),
                schema,
                rows);
    }

    public static CommitResult write(
            TableHandle table,
            RowWrites.Intent mode,
            TableOptions options,
            String schema,
            List<? extends List<?>> rows) {
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, Schemas.parse(schema), rows)) {
            return RowWrites.write(table.context(), mode, RowBatches.of(batch), options);
        }
    }

    public static CommitResult commit(TableHandle table, Operation operation) {
        return new Committer(table.context()).commit(operation);
    }

    /** Adds an int64 column that is {@code factor} times the int64 column {@code id}. */
    public static long addMultiple(LanceTable table, String column, long factor) {
        return table.addColumns(Schemas.parse(column + " int64").toArrow(), List.of("id"), (input, output) -> {
            for (int row = 0; row < input.getRowCount(); row++) {
                ((BigIntVector) output.getVector(0))
                        .setSafe(row, factor * ((BigIntVector) input.getVector(0)).get(row));
            }
        });
    }

    /** All columns if none is named. */
    public static List<List<Object>> rows(TableVersion version, String... columns) {
        List<List<Object>> rows = new ArrayList<>();
        try (RowBatches scan = columns.length == 0 ? version.scan() : version.scan(List.of(columns))) {
            for (VectorSchemaRoot batch = scan.next(); batch != null; batch = scan.next()) {
                rows.addAll(ArrowAssert.rows(batch));
            }
        }
        return rows;
    }

    /** Rows of {@code width} longs, where column c of the row with id i holds i + 1000 c. */
    public static List<List<Object>> longs(long fromId, long toIdExclusive, int width) {
        return LongStream.range(fromId, toIdExclusive)
                .mapToObj(id -> IntStream.range(0, width)
                        .<Object>mapToObj(c -> id + 1000L * c)
                        .toList())
                .toList();
    }

    /** The schema of {@link #longs}: id, c1, c2 and so on. */
    public static String longColumns(int width) {
        return IntStream.range(0, width)
                .mapToObj(c -> (c == 0 ? "id" : "c" + c) + " int64")
                .collect(Collectors.joining(", "));
    }

    /** Writes one version's manifest again, as another writer might have written it. */
    public static void editHeader(TableHandle table, long version, Consumer<TableProto.Header.Builder> edit) {
        Manifest old = table.context().manifest(version);
        String key = table.context().log().expected(version).key();
        byte[] bytes = table.context().store().get(key);
        TableProto.Header.Builder changes = TableProto.Header.newBuilder();
        edit.accept(changes);
        // A later occurrence of a protobuf field wins, so the changes go at the end of the message.
        byte[] extra = changes.setVersion(old.version()).build().toByteArray();
        int footer = bytes.length - 16;
        ByteBuffer edited = ByteBuffer.allocate(bytes.length + extra.length).order(ByteOrder.LITTLE_ENDIAN);
        edited.put(bytes, 0, footer).put(extra).put(bytes, footer, 16);
        int message = (int) edited.getLong(footer + extra.length);
        edited.putInt(message, edited.getInt(message) + extra.length);
        table.context().store().put(key, edited.array());
    }
}
