package io.flinklance.internal.arrow;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BaseVariableWidthVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.BitVectorHelper;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.NullVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.LargeListVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;

/** Copies row ranges between Arrow vectors of one type, in bulk where Arrow's own copy goes value by value. */
public final class VectorCopy {
    private VectorCopy() {}

    /** Shows {@code use} a batch of the given rows, which is the batch itself if they are all of it. */
    public static void withRows(
            VectorSchemaRoot batch, int[] rows, BufferAllocator allocator, Consumer<VectorSchemaRoot> use) {
        if (rows.length == batch.getRowCount()
                && IntStream.range(0, rows.length).allMatch(i -> rows[i] == i)) {
            use.accept(batch);
            return;
        }
        try (VectorSchemaRoot taken = take(batch, rows, allocator)) {
            use.accept(taken);
        }
    }

    /** Creates a new batch of the given rows, in the given order. The caller closes it. */
    public static VectorSchemaRoot take(VectorSchemaRoot batch, int[] rows, BufferAllocator allocator) {
        VectorSchemaRoot taken = VectorSchemaRoot.create(batch.getSchema(), allocator);
        try {
            for (int column = 0; column < batch.getFieldVectors().size(); column++) {
                FieldVector to = taken.getVector(column);
                to.setInitialCapacity(rows.length);
                to.allocateNew();
                int at = 0;
                while (at < rows.length) {
                    int end = at + 1;
                    while (end < rows.length && rows[end] == rows[end - 1] + 1) {
                        end++;
                    }
                    copy(batch.getVector(column), rows[at], to, at, end - at);
                    at = end;
                }
            }
            taken.setRowCount(rows.length);
            return taken;
        } catch (RuntimeException e) {
            taken.close();
            throw e;
        }
    }

    /**
     * Copies {@code count} rows into a freshly allocated vector. Calls must come with rising {@code at}; rows that are
     * passed over stay null. The caller sets the value count at the end.
     */
    public static void copy(FieldVector from, int start, FieldVector to, int at, int count) {
        if (count == 0 || to instanceof NullVector) {
            return;
        }
        if (to instanceof BaseFixedWidthVector fixed && !(to instanceof BitVector)) {
            while (fixed.getValueCapacity() < at + count) {
                fixed.reAlloc();
            }
            long width = fixed.getTypeWidth();
            to.getDataBuffer().setBytes(at * width, from.getDataBuffer(), start * width, count * width);
            copyBits(from.getValidityBuffer(), start, to.getValidityBuffer(), at, count);
        } else if (to instanceof BaseVariableWidthVector bytes) {
            copyBytes((BaseVariableWidthVector) from, start, bytes, at, count);
        } else if (to instanceof FixedSizeListVector list) {
            forValidRows(from, start, count, row -> list.setNotNull(at + row));
            int size = list.getListSize();
            FieldVector items = ((FixedSizeListVector) from).getDataVector();
            copy(items, start * size, list.getDataVector(), at * size, count * size);
        } else if (to instanceof StructVector struct) {
            forValidRows(from, start, count, row -> struct.setIndexDefined(at + row));
            List<FieldVector> sources = from.getChildrenFromFields();
            List<FieldVector> targets = struct.getChildrenFromFields();
            for (int child = 0; child < targets.size(); child++) {
                copy(sources.get(child), start, targets.get(child), at, count);
            }
        } else if (to instanceof ListVector list) {
            forValidRows(from, start, count, row -> copyList((ListVector) from, start + row, list, at + row));
        } else if (to instanceof LargeListVector list) {
            forValidRows(from, start, count, row -> copyList((LargeListVector) from, start + row, list, at + row));
        } else {
            forValidRows(from, start, count, row -> to.copyFromSafe(start + row, at + row, from));
        }
    }

    private static void copyBytes(
            BaseVariableWidthVector from, int start, BaseVariableWidthVector to, int at, int count) {
        while (to.getValueCapacity() < at + count) {
            to.reallocValidityAndOffsetBuffers();
        }
        to.fillEmpties(at);
        int first = from.getStartOffset(start);
        int length = from.getStartOffset(start + count) - first;
        int target = to.getStartOffset(at);
        while (to.getDataBuffer().capacity() < (long) target + length) {
            to.reallocDataBuffer();
        }
        to.getDataBuffer().setBytes(target, from.getDataBuffer(), first, length);
        ArrowBuf offsets = to.getOffsetBuffer();
        for (int row = 1; row <= count; row++) {
            offsets.setInt((long) (at + row) * Integer.BYTES, target + from.getStartOffset(start + row) - first);
        }
        to.setLastSet(at + count - 1);
        copyBits(from.getValidityBuffer(), start, to.getValidityBuffer(), at, count);
    }

    private static void copyList(ListVector from, int row, ListVector to, int at) {
        int first = from.getElementStartIndex(row);
        int size = from.getElementEndIndex(row) - first;
        copy(from.getDataVector(), first, to.getDataVector(), to.startNewValue(at), size);
        to.endValue(at, size);
    }

    private static void copyList(LargeListVector from, int row, LargeListVector to, int at) {
        int first = Math.toIntExact(from.getElementStartIndex(row));
        int size = Math.toIntExact(from.getElementEndIndex(row)) - first;
        copy(from.getDataVector(), first, to.getDataVector(), Math.toIntExact(to.startNewValue(at)), size);
        to.endValue(at, size);
    }

    private static void forValidRows(FieldVector from, int start, int count, IntConsumer action) {
        for (int row = 0; row < count; row++) {
            if (!from.isNull(start + row)) {
                action.accept(row);
            }
        }
    }

    private static void copyBits(ArrowBuf from, int start, ArrowBuf to, int at, int count) {
        int done = 0;
        if (start % 8 == 0 && at % 8 == 0) {
            to.setBytes(at / 8, from, start / 8, count / 8);
            done = count - count % 8;
        }
        for (; done < count; done++) {
            if (BitVectorHelper.get(from, start + done) != 0) {
                BitVectorHelper.setBit(to, (long) at + done);
            }
        }
    }
}
