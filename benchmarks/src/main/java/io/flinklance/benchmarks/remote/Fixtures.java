package io.flinklance.benchmarks.remote;

import io.flinklance.benchmarks.proxy.Bucket;
import io.flinklance.benchmarks.proxy.Meter;
import io.flinklance.benchmarks.support.WorkDirectory;
import io.flinklance.benchmarks.wide.WideTables;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.connector.model.RowTargets;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.commit.FragmentWriter;
import io.flinklance.internal.table.group.GroupSpec;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Makes tables of an id and a value on local disk, copies them to the bucket with no delay, and checks them there. */
final class Fixtures {
    static final BufferAllocator ALLOCATOR = Allocators.create();
    static final LanceSchema SCHEMA =
            new LanceSchema(List.of(LanceField.of(0, "id", "int64", true), LanceField.of(1, "value", "int64", true)));

    private final Meter meter;

    Fixtures(Meter meter) {
        this.meter = meter;
    }

    /** The number of some rows, and a sum of their hashes. */
    record Digest(long rows, long sum) {
        static final Digest EMPTY = new Digest(0, 0);

        static Digest of(LongStream ids, LongUnaryOperator value) {
            return ids.mapToObj(id -> EMPTY.with(id, value.applyAsLong(id))).reduce(EMPTY, Digest::plus);
        }

        static Digest of(RowBatches scan) {
            Digest digest = EMPTY;
            try (scan) {
                for (VectorSchemaRoot batch = scan.next(); batch != null; batch = scan.next()) {
                    BigIntVector ids = (BigIntVector) batch.getVector("id");
                    BigIntVector values = (BigIntVector) batch.getVector("value");
                    for (int row = 0; row < batch.getRowCount(); row++) {
                        digest = digest.with(ids.get(row), values.get(row));
                    }
                }
            }
            return digest;
        }

        Digest with(long id, long value) {
            return new Digest(rows + 1, sum + RowTargets.hash(id, value));
        }

        Digest plus(Digest other) {
            return new Digest(rows + other.rows, sum + other.sum);
        }
    }

    /** The value that a row begins with. */
    static long firstValue(long id) {
        return 7919 * id;
    }

    /** The caller closes the batch. */
    static VectorSchemaRoot batch(long[] ids, LongUnaryOperator value) {
        VectorSchemaRoot batch = VectorSchemaRoot.create(SCHEMA.toWritableArrow(), ALLOCATOR);
        for (int row = 0; row < ids.length; row++) {
            ((BigIntVector) batch.getVector(0)).setSafe(row, ids[row]);
            ((BigIntVector) batch.getVector(1)).setSafe(row, value.applyAsLong(ids[row]));
        }
        batch.setRowCount(ids.length);
        return batch;
    }

    static Fragment writeFragment(TableContext table, long firstId, int rows) {
        try (VectorSchemaRoot batch =
                        batch(LongStream.range(firstId, firstId + rows).toArray(), Fixtures::firstValue);
                FragmentWriter writer = FragmentWriter.ofOneFile(
                        table.store(), SCHEMA, FileWriteOptions.defaults(FileVersion.V2_2), ALLOCATOR)) {
            writer.write(batch);
            return writer.finish().get(0);
        }
    }

    /** Commits version 1, in which fragment f has the ids from f times its rows. */
    void create(TableContext table, int fragments, int rowsEach) {
        List<Fragment> written = LongStream.range(0, fragments)
                .mapToObj(fragment -> writeFragment(table, fragment * rowsEach, rowsEach))
                .toList();
        new Committer(table).commit(draft -> {
            draft.startAfresh(FileVersion.V2_2);
            if (meter.arguments().isOn("grouped")) {
                draft.expectGroups(GroupSpec.parse("values:value"));
            }
            draft.setSchema(SCHEMA);
            written.forEach(draft::addFragment);
        });
    }

    /** Returns the URI in the bucket of what was made in an empty local table. */
    String upload(Consumer<TableContext> make) {
        String uri = Bucket.newUri();
        try (WorkDirectory local = WorkDirectory.create("");
                TableContext table = TableContext.open(local.path().toString(), WideTables.storageOptions(false));
                ObjectStore remote = ObjectStores.open(uri, meter.direct().options())) {
            make.accept(table);
            remote.overlap()
                    .forEach(
                            ObjectStores.listTree(table.store(), ""),
                            object -> remote.put(object.key(), table.store().get(object.key())));
        }
        return uri;
    }

    LanceTable openDirectly(String uri) {
        return LanceTable.open(uri, meter.direct().options());
    }

    void checkRows(String uri, Digest expected) {
        try (LanceTable table = openDirectly(uri)) {
            check("the rows", Digest.of(table.latest().scan()), expected);
        }
    }

    static void check(String what, Object actual, Object expected) {
        if (!actual.equals(expected)) {
            throw new IllegalStateException("Wrong result: " + what + " should be " + expected + ", not " + actual);
        }
    }
}
