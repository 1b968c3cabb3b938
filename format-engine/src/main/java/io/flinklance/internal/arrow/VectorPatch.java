package io.flinklance.internal.arrow;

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
    /** Testing this many words of a bitmap takes about as long as one splice in it. */
    private static final int WORDS_PER_SPLICE = 8;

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

    /** Whether no splice of single values can move others, in this vector or its children. */
    public static boolean hasFixedLayout(FieldVector vector) {
        return (vector instanceof StructVector || vector instanceof FixedSizeListVector)
                ? vector.getChildrenFromFields().stream().allMatch(VectorPatch::hasFixedLayout)
                : vector instanceof BaseFixedWidthVector;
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
                    if (splices.moves) {
                        load(validity, data);
                    }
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
        RawBuffer old = RawBuffer.of(target.getOffsetBuffer());
        RawBuffer[] theirs = views(FieldVector::getOffsetBuffer);
        int oldContents = old.offset(oldCount, large);
        Splices contents = new Splices(splices.size);
        try (ArrowBuf offsets = splices.moves
                ? allocate((newCount + 1L) * (large ? Long.BYTES : Integer.BYTES))
                : retained(target.getOffsetBuffer())) {
            RawBuffer into = RawBuffer.of(offsets);
            int read = 0;
            int written = 0;
            // Each offset is read before its place is written, which lets the two buffers be one.
            for (int i = 0; i < splices.size; i++) {
                int at = splices.at[i];
                int start = old.offset(at, large);
                int end = old.offset(at + splices.removed[i], large);
                RawBuffer source = theirs[splices.source[i]];
                int sourceStart = source.offset(splices.from[i], large);
                int sourceEnd = source.offset(splices.from[i] + splices.inserted[i], large);
                into.putOffsets(written, old, read, at - read, contents.growth, large);
                written += at - read;
                int shift = start + contents.growth - sourceStart;
                into.putOffsets(written, source, splices.from[i], splices.inserted[i], shift, large);
                written += splices.inserted[i];
                read = at + splices.removed[i];
                contents.add(start, end - start, splices.source[i], sourceStart, sourceEnd - sourceStart);
            }
            into.putOffsets(written, old, read, oldCount + 1 - read, contents.growth, large);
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

    /** Returns the target's data buffer with the changes made, for the caller to close. */
    private ArrowBuf values(Splices changes, int count, long width) {
        RawBuffer old = RawBuffer.of(target.getDataBuffer());
        RawBuffer[] theirs = views(FieldVector::getDataBuffer);
        if (!changes.moves) {
            for (int i = 0; i < changes.size; i++) {
                old.putBytes(
                        changes.at[i] * width,
                        theirs[changes.source[i]],
                        changes.from[i] * width,
                        changes.inserted[i] * width);
            }
            return retained(target.getDataBuffer());
        }
        try (ArrowBuf result = allocate(((long) count + changes.growth) * width)) {
            RawBuffer into = RawBuffer.of(result);
            long read = 0;
            long written = 0;
            for (int i = 0; i < changes.size; i++) {
                long kept = changes.at[i] * width - read;
                long inserted = changes.inserted[i] * width;
                into.putBytes(written, old, read, kept);
                into.putBytes(written + kept, theirs[changes.source[i]], changes.from[i] * width, inserted);
                written += kept + inserted;
                read += kept + changes.removed[i] * width;
            }
            into.putBytes(written, old, read, count * width - read);
            return retained(result);
        }
    }

    /** Does the same for a bitmap. */
    private ArrowBuf bits(Function<FieldVector, ArrowBuf> buffer) {
        RawBuffer old = RawBuffer.of(buffer.apply(target));
        RawBuffer[] theirs = views(buffer);
        if (!splices.moves) {
            if (!allSet(old, theirs)) {
                for (int i = 0; i < splices.size; i++) {
                    old.putBits(splices.at[i], theirs[splices.source[i]], splices.from[i], splices.inserted[i]);
                }
            }
            return retained(buffer.apply(target));
        }
        try (ArrowBuf result = allocate((newCount + 63L) / Long.SIZE * Long.BYTES)) {
            // A bitmap must have no bit set beyond its last value.
            result.setZero(0, result.capacity());
            RawBuffer into = RawBuffer.of(result);
            int read = 0;
            int written = 0;
            for (int i = 0; i < splices.size; i++) {
                int kept = splices.at[i] - read;
                into.putBits(written, old, read, kept);
                into.putBits(written + kept, theirs[splices.source[i]], splices.from[i], splices.inserted[i]);
                written += kept + splices.inserted[i];
                read += kept + splices.removed[i];
            }
            into.putBits(written, old, read, oldCount - read);
            return retained(result);
        }
    }

    /** Most columns have no nulls, and looking costs less than copying unless there are few splices for the words. */
    private boolean allSet(RawBuffer old, RawBuffer[] theirs) {
        boolean all = splices.size * WORDS_PER_SPLICE > oldCount / Long.SIZE && old.allSet(oldCount);
        for (int i = 0; all && i < theirs.length; i++) {
            all = theirs[i].allSet(sources.get(i).getValueCount());
        }
        return all;
    }

    private static ArrowBuf retained(ArrowBuf buffer) {
        buffer.getReferenceManager().retain();
        return buffer;
    }

    private ArrowBuf allocate(long bytes) {
        return target.getAllocator().buffer(bytes);
    }

    private void load(ArrowBuf... buffers) {
        target.loadFieldBuffers(new ArrowFieldNode(newCount, 0), List.of(buffers));
    }

    private RawBuffer[] views(Function<FieldVector, ArrowBuf> buffer) {
        RawBuffer[] views = new RawBuffer[sources.size()];
        for (int i = 0; i < views.length; i++) {
            views[i] = RawBuffer.of(buffer.apply(sources.get(i)));
        }
        return views;
    }
}
