package io.flinklance.internal.table.scan;

import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.arrow.VectorCopy;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.roaringbitmap.RoaringBitmap;

/**
 * Reads rows by address, which is a fragment's id in the upper 32 bits and a physical offset in the lower. Each row is
 * read once, in address order, and no other fragment or column group is opened.
 */
public final class RowTake {
    private RowTake() {}

    /**
     * Returns one row for each address, in the given order and with its repeats. The rows make one batch, which the
     * caller closes, and need twice its memory on the way.
     *
     * @throws IllegalArgumentException if the version has no live row at one of the addresses
     */
    public static VectorSchemaRoot take(
            TableContext table, Manifest version, LanceSchema columns, long[] addresses, BufferAllocator allocator) {
        try {
            return read(table, version, columns, addresses, allocator);
        } catch (ObjectNotFoundException e) {
            throw table.history().explain(version, e);
        }
    }

    private static VectorSchemaRoot read(
            TableContext table, Manifest version, LanceSchema columns, long[] addresses, BufferAllocator allocator) {
        if (version.fragments().repeatsAnId()) {
            throw new UnsupportedFeatureException(
                    "Rows of version " + version.version() + " of " + table.uri()
                            + " cannot be read by address, since a faulty writer gave two fragments one id. Copy the rows to a new table.");
        }
        long[] distinct = Arrays.stream(addresses).sorted().distinct().toArray();
        List<Fragment> fragments = new ArrayList<>();
        List<RoaringBitmap> offsets = new ArrayList<>();
        for (int at = 0; at < distinct.length; ) {
            Fragment fragment = version.fragment(distinct[at] >>> 32);
            if (fragment == null) {
                throw noRow(
                        table, version, distinct[at], "it has no such fragment, which a compaction may have rewritten");
            }
            RoaringBitmap deleted = Deletions.read(table, version.basePaths(), fragment);
            RoaringBitmap chosen = new RoaringBitmap();
            for (; at < distinct.length && distinct[at] >>> 32 == fragment.id(); at++) {
                int offset = (int) distinct[at];
                if (Integer.toUnsignedLong(offset) >= fragment.physicalRows()) {
                    throw noRow(table, version, distinct[at], "the fragment has " + fragment.physicalRows() + " rows");
                }
                if (deleted.contains(offset)) {
                    throw noRow(table, version, distinct[at], "the row is deleted");
                }
                chosen.add(offset);
            }
            fragments.add(fragment);
            offsets.add(chosen);
        }
        Iterator<ScanTask> tasks =
                ScanSpec.of(version, columns).withFragments(fragments).tasks(table);
        Schema schema = new Schema(
                columns.fields().stream().map(LanceField::toPlainArrow).toList());
        try (VectorSchemaRoot sorted = VectorSchemaRoot.create(schema, allocator)) {
            sorted.getFieldVectors().forEach(vector -> vector.setInitialCapacity(distinct.length));
            sorted.allocateNew();
            int count = 0;
            for (RoaringBitmap chosen : offsets) {
                try (FragmentReader reader = new FragmentReader(table, tasks.next(), allocator)) {
                    reader.selectRows(chosen);
                    for (FragmentBatch batch = reader.next(); batch != null; batch = reader.next()) {
                        count += append(batch, sorted, count);
                    }
                }
            }
            sorted.setRowCount(count);
            int[] order = Arrays.stream(addresses)
                    .mapToInt(address -> Arrays.binarySearch(distinct, address))
                    .toArray();
            return VectorCopy.take(sorted, order, allocator);
        }
    }

    /** Closes the batch, and returns the number of its selected rows. */
    private static int append(FragmentBatch batch, VectorSchemaRoot target, int at) {
        try (batch) {
            for (int column = 0; column < target.getFieldVectors().size(); column++) {
                FieldVector from = batch.columns().getVector(column);
                for (int index = 0; index < batch.size(); index++) {
                    VectorCopy.copy(from, batch.row(index), target.getVector(column), at + index, 1);
                }
            }
            return batch.size();
        }
    }

    private static IllegalArgumentException noRow(TableContext table, Manifest version, long address, String reason) {
        return new IllegalArgumentException(
                "Version " + version.version() + " of " + table.uri() + " has no row at address "
                        + Long.toUnsignedString(address) + " (fragment " + (address >>> 32) + ", offset "
                        + (address & 0xFFFFFFFFL)
                        + "): " + reason + ". Use an address with the version that it was read from.");
    }
}
