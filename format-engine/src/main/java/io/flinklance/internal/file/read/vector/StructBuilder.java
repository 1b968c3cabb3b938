package io.flinklance.internal.file.read.vector;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.arrow.BatchMemory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;

/** Collects structs, whose children may be more or fewer than those in the file. */
public class StructBuilder extends VectorBuilder {

    private final List<VectorBuilder> unstored = new ArrayList<>();
    private @Nullable List<Optional<VectorBuilder>> packedOrder;

    StructBuilder(List<VectorBuilder> children, BatchMemory memory) {
        super(children, memory);
    }

    /** Makes a child that nothing appends to read as null. */
    public void markUnstored(VectorBuilder child) {
        unstored.add(child);
    }

    /** Sets, for each child of the stored packed struct, its place among this builder's children, or -1 to skip it. */
    public void setPackedOrder(int[] childOfStored) {
        packedOrder = Arrays.stream(childOfStored)
                .mapToObj(child -> child < 0
                        ? Optional.<VectorBuilder>empty()
                        : Optional.of(children().get(child)))
                .toList();
        for (VectorBuilder child : children()) {
            if (!packedOrder.contains(Optional.of(child))) {
                markUnstored(child);
            }
        }
    }

    /** Returns where each child of a packed value goes. */
    public List<Optional<VectorBuilder>> packedChildren(int storedCount) {
        if (packedOrder == null) {
            packedOrder = children().stream().map(Optional::of).toList();
        }
        check(packedOrder.size() == storedCount, "a packed struct has the wrong number of children");
        return packedOrder;
    }

    @Override
    public void appendBlanks(int count) {
        for (VectorBuilder child : children()) {
            child.appendNulls(count);
        }
        advance(count);
    }

    @Override
    void fill(FieldVector vector) {
        for (VectorBuilder child : unstored) {
            child.appendNulls(count() - child.count());
        }
        List<FieldVector> vectors = vector.getChildrenFromFields();
        check(vectors.size() == children().size(), "a struct has two children of one name");
        for (int i = 0; i < children().size(); i++) {
            children().get(i).moveTo(vectors.get(i), count());
        }
        loadBuffers(vector);
    }
}
