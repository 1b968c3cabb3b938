package io.flinklance.internal.file.read.vector;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.file.read.io.Damage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;

/**
 * Collects one batch of one Arrow vector. Values count as valid until they are marked in {@link #nulls}. Whatever a
 * damaged file appends, the finished vector is well formed or {@link #moveTo} fails.
 */
public abstract class VectorBuilder {
    final BatchMemory memory;
    private final List<VectorBuilder> children;
    private final Bits nulls = new Bits();
    private final Bits meaningless = new Bits();
    private int count;

    VectorBuilder(BatchMemory memory) {
        this(List.of(), memory);
    }

    VectorBuilder(List<VectorBuilder> children, BatchMemory memory) {
        this.children = children;
        this.memory = memory;
    }

    public final int count() {
        return count;
    }

    public final Bits nulls() {
        return nulls;
    }

    /** Marks a place whose stored value makes no sense, which is fine only under a null. */
    public final void requireNull(int index) {
        meaningless.set(index);
    }

    public final void appendNulls(int values) {
        int start = count;
        appendBlanks(values);
        nulls.setRange(start, values);
    }

    /** Appends zeros or empty values, or containers of nulls. */
    public abstract void appendBlanks(int values);

    /** Counts values whose contents the caller appends elsewhere. */
    public final void advance(int values) {
        count = Math.addExact(count, values);
    }

    /** Decoders call this before heap work that grows with the data, so that a batch which is too large ends first. */
    public final void requireRoom(long bytes) {
        memory.require(bytes);
    }

    /** Counts values of one bit, which are gathered on the heap, against the batch's memory. */
    final void advanceBits(int values) {
        advance(values);
        requireRoom(count / Byte.SIZE);
    }

    /** Gives a hint of how many values the batch will have. */
    public void expect(long values) {
        children.forEach(child -> child.expect(values));
    }

    public final List<VectorBuilder> children() {
        return children;
    }

    /** Casts this builder to the kind that an encoding needs, or reports a damaged file. */
    public final <T extends VectorBuilder> T as(Class<T> kind) {
        check(kind.isInstance(this), "its encoding does not fit its type");
        return kind.cast(this);
    }

    /** Gives the batch to an empty vector of the same type. {@link #clear} must follow. */
    public final void moveTo(FieldVector vector, long expectedCount) {
        if (count != expectedCount) {
            throw Damage.of("it holds " + count + " values where " + expectedCount + " are needed");
        }
        check(nulls.containsAll(meaningless), "a dictionary index is out of range");
        fill(vector);
    }

    abstract void fill(FieldVector vector);

    final void loadBuffers(FieldVector vector, ArrowBuf... data) {
        try (ArrowBuf validity = nulls.toArrow(count, true, memory.allocator())) {
            List<ArrowBuf> buffers = new ArrayList<>(List.of(validity));
            Collections.addAll(buffers, data);
            vector.loadFieldBuffers(new ArrowFieldNode(count, 0), buffers);
        }
    }

    /** Lets go of the batch's memory and makes ready for the next. */
    public void clear() {
        count = 0;
        nulls.clear();
        meaningless.clear();
        children().forEach(VectorBuilder::clear);
    }
}
