package io.flinklance.internal.arrow;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BaseLargeVariableWidthVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.NullVector;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.LargeListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;

/**
 * Replaces values of a vector by those of other vectors of its type. A buffer in which nothing moves is written in place,
 * so the vector must share none. Any other buffer is built anew from runs of the old one and the sources.
 */
public final class VectorPatch {
    /** Bits are copied a word at a time, less the room for their place in the first byte. */
    private static final int STEP_BITS = Long.SIZE - Byte.SIZE;

    private final FieldVector target;
    private final List<FieldVector> sources;
    private final Splices splices;
    private final int oldCount;
    private final int newCount;

    private VectorPatch(FieldVector target, List<FieldVector> sources, Splices splices) {
        this.target = target;
        this.sources = sources;
        this.splices = splices;
        this.oldCount = target.getValueCount();
        this.newCount = Math.addExact(oldCount, splices.growth);
    }

    /**
     * Changes the target. After a failure it can only be closed.
     *
     * @param untouched children of the target's structs that keep their values, none of them within a list
     */
    public static void apply(
            FieldVector target, List<FieldVector> sources, Splices splices, Set<FieldVector> untouched) {
        if (splices.size > 0 && !untouched.contains(target)) {
            new VectorPatch(target, sources, splices).apply(untouched);
        }
    }

    private void apply(Set<FieldVector> untouched) {
        if (target instanceof NullVector) {
            target.setValueCount(newCount);
            return;
        }
        try (ArrowBuf validity = bits(FieldVector::getValidityBuffer)) {
            if (target instanceof BaseFixedWidthVector fixed) {
                try (ArrowBuf data = fixed instanceof BitVector
                        ? bits(FieldVector::getDataBuffer)
                        : values(splices, oldCount, fixed.getTypeWidth())) {
                    load(validity, data);
                }
            } else if (target instanceof StructVector) {
                patchChildren(splices, untouched);
                load(validity);
            } else if (target instanceof FixedSizeListVector list) {
                patchChildren(splices.times(list.getListSize()), untouched);
                load(validity);
            } else {
                patchVariableLengths(validity, untouched);
            }
        }
    }

    private void patchChildren(Splices ofChildren, Set<FieldVector> untouched) {
        List<FieldVector> children = target.getChildrenFromFields();
        for (int i = 0; i < children.size(); i++) {
            int child = i;
            List<FieldVector> theirs = sources.stream()
                    .map(source -> source.getChildrenFromFields().get(child))
                    .toList();
            apply(children.get(child), theirs, ofChildren, untouched);
        }
    }

    /** Patches strings, binaries, lists or maps: first their offsets, which tell what to splice in their contents. */
    private void patchVariableLengths(ArrowBuf validity, Set<FieldVector> untouched) {
        boolean large = target instanceof BaseLargeVariableWidthVector || target instanceof LargeListVector;
        ByteBuffer old = view(target.getOffsetBuffer());
        ByteBuffer[] theirs = views(FieldVector::getOffsetBuffer);
        int oldContents = offset(old, oldCount, large);
        Splices contents = new Splices(splices.size);
        try (ArrowBuf offsets = own(target.getOffsetBuffer(), splices.moves, (newCount + 1L) * (large ? 8 : 4))) {
            ByteBuffer into = view(offsets);
            int read = 0;
            int written = 0;
            // Each offset is read before its place is written, which lets the two buffers be one.
            for (int i = 0; i < splices.size; i++) {
                int at = splices.at[i];
                int start = offset(old, at, large);
                int end = offset(old, at + splices.removed[i], large);
                ByteBuffer source = theirs[splices.source[i]];
                int sourceStart = offset(source, splices.from[i], large);
                int sourceEnd = offset(source, splices.from[i] + splices.inserted[i], large);
                copyOffsets(old, read, into, written, at - read, contents.growth, large);
                written += at - read;
                int shift = start + contents.growth - sourceStart;
                copyOffsets(source, splices.from[i], into, written, splices.inserted[i], shift, large);
                written += splices.inserted[i];
                read = at + splices.removed[i];
                contents.add(start, end - start, splices.source[i], sourceStart, sourceEnd - sourceStart);
            }
            copyOffsets(old, read, into, written, oldCount + 1 - read, contents.growth, large);
            if (target.getChildrenFromFields().isEmpty()) {
                try (ArrowBuf data = values(contents, oldContents, 1)) {
                    load(validity, offsets, data);
                }
            } else {
                patchChildren(contents, untouched);
                load(validity, offsets);
            }
        }
    }

    private static int offset(ByteBuffer offsets, int index, boolean large) {
        return large ? (int) offsets.getLong(index * Long.BYTES) : offsets.getInt(index * Integer.BYTES);
    }

    private static void copyOffsets(
            ByteBuffer from, int start, ByteBuffer to, int at, int count, int shift, boolean large) {
        if (large) {
            for (int i = 0; i < count; i++) {
                to.putLong((at + i) * Long.BYTES, from.getLong((start + i) * Long.BYTES) + shift);
            }
        } else {
            for (int i = 0; i < count; i++) {
                to.putInt((at + i) * Integer.BYTES, from.getInt((start + i) * Integer.BYTES) + shift);
            }
        }
    }

    /** Returns the target's data buffer with the changes made, for the caller to close. */
    private ArrowBuf values(Splices changes, int count, int width) {
        return spliced(
                FieldVector::getDataBuffer,
                changes,
                count,
                ((long) count + changes.growth) * width,
                (from, start, to, at, length) -> copyBytes(from, start * width, to, at * width, length * width));
    }

    private ArrowBuf bits(Function<FieldVector, ArrowBuf> buffer) {
        return spliced(buffer, splices, oldCount, (newCount + 63L) / Long.SIZE * Long.BYTES, VectorPatch::copyBits);
    }

    private interface RunCopy {
        void copy(ByteBuffer from, int start, ByteBuffer to, int at, int count);
    }

    private ArrowBuf spliced(
            Function<FieldVector, ArrowBuf> buffer, Splices changes, int count, long newBytes, RunCopy run) {
        ByteBuffer old = view(buffer.apply(target));
        ByteBuffer[] theirs = views(buffer);
        try (ArrowBuf result = own(buffer.apply(target), changes.moves, newBytes)) {
            ByteBuffer into = view(result);
            int read = 0;
            int written = 0;
            for (int i = 0; i < changes.size; i++) {
                if (changes.moves) {
                    run.copy(old, read, into, written, changes.at[i] - read);
                }
                written += changes.at[i] - read;
                run.copy(theirs[changes.source[i]], changes.from[i], into, written, changes.inserted[i]);
                written += changes.inserted[i];
                read = changes.at[i] + changes.removed[i];
            }
            if (changes.moves) {
                run.copy(old, read, into, written, count - read);
            }
            result.getReferenceManager().retain();
            return result;
        }
    }

    private static void copyBytes(ByteBuffer from, int start, ByteBuffer to, int at, int count) {
        switch (count) {
            case Long.BYTES -> to.putLong(at, from.getLong(start));
            case Integer.BYTES -> to.putInt(at, from.getInt(start));
            default -> to.put(at, from, start, count);
        }
    }

    private static void copyBits(ByteBuffer from, int start, ByteBuffer to, int at, int count) {
        for (int done = 0; done < count; ) {
            int read = start + done;
            int written = at + done;
            if (count - done >= Long.SIZE) {
                long mask = ((1L << STEP_BITS) - 1) << (written & 7);
                long bits = from.getLong(read >>> 3) >>> (read & 7) << (written & 7);
                to.putLong(written >>> 3, (to.getLong(written >>> 3) & ~mask) | (bits & mask));
                done += STEP_BITS;
            } else {
                int length = Math.min(count - done, Byte.SIZE - Math.max(read & 7, written & 7));
                int mask = ((1 << length) - 1) << (written & 7);
                int bits = from.get(read >>> 3) >> (read & 7) << (written & 7);
                to.put(written >>> 3, (byte) ((to.get(written >>> 3) & ~mask) | (bits & mask)));
                done += length;
            }
        }
    }

    /** Returns a new buffer if values move, and otherwise the old one once more. The caller closes it. */
    private ArrowBuf own(ArrowBuf old, boolean moves, long newBytes) {
        if (!moves) {
            old.getReferenceManager().retain();
            return old;
        }
        ArrowBuf fresh = target.getAllocator().buffer(newBytes);
        // A bitmap must have no bit set beyond its last value.
        fresh.setZero(Math.max(0, newBytes - Long.BYTES), Math.min(newBytes, Long.BYTES));
        return fresh;
    }

    private void load(ArrowBuf... buffers) {
        target.loadFieldBuffers(new ArrowFieldNode(newCount, 0), List.of(buffers));
    }

    private ByteBuffer[] views(Function<FieldVector, ArrowBuf> buffer) {
        ByteBuffer[] views = new ByteBuffer[sources.size()];
        for (int i = 0; i < views.length; i++) {
            views[i] = view(buffer.apply(sources.get(i)));
        }
        return views;
    }

    private static ByteBuffer view(ArrowBuf buffer) {
        return buffer.nioBuffer(0, (int) Math.min(Integer.MAX_VALUE, buffer.capacity()))
                .order(ByteOrder.LITTLE_ENDIAN);
    }
}
