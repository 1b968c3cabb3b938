package io.flinklance.benchmarks.peers;

import java.io.Serializable;
import java.util.BitSet;
import java.util.SplittableRandom;
import java.util.function.LongFunction;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;

/**
 * Rows with random keys, one in eleven of them outside the table's. A key always gets the same new row, so the outcome
 * does not depend on the order in which parallel tasks deliver them.
 */
record Upserts(Workload workload, long existingRows, long count) implements Serializable {
    /** The table has a fifth of the workload's rows, and the upserts are twice as many as that. */
    static Upserts of(Setup setup) {
        if (setup.workload() == Workload.WIDE) {
            throw new IllegalArgumentException("The wide workload has no key. Use --jobs write,scan with it.");
        }
        long existing = Math.max(1, setup.rows() / 5);
        return new Upserts(setup.workload(), existing, 2 * existing);
    }

    /** Makes the upsert at a position of the stream. It is for one thread. */
    LongFunction<RowData> generator() {
        LongFunction<RowData> rows = workload.generator();
        return position -> newRow(rows, key(position));
    }

    /** What a scan must arrive at afterwards. */
    long checksum() {
        BitSet changed = new BitSet();
        for (long position = 0; position < count; position++) {
            changed.set(key(position));
        }
        LongFunction<RowData> rows = workload.generator();
        Checksum checksum = new Checksum(workload.type());
        for (int key = 0; key < keys(); key++) {
            if (changed.get(key)) {
                checksum.add(newRow(rows, key));
            } else if (key < existingRows) {
                checksum.add(rows.apply(key));
            }
        }
        return checksum.sum();
    }

    private int keys() {
        return Math.toIntExact(existingRows + existingRows / 10);
    }

    private int key(long position) {
        return new SplittableRandom(-position).nextInt(keys());
    }

    private RowData newRow(LongFunction<RowData> rows, long key) {
        GenericRowData row = (GenericRowData) rows.apply(keys() + key);
        row.setField(0, key);
        return row;
    }
}
