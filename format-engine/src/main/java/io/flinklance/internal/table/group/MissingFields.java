package io.flinklance.internal.table.group;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FileLayout;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The fields of a fragment that no file has supplied yet. Fragments repeat the same few layouts, so
 * what a layout supplies is worked out once and then costs one look-up, however many columns there are.
 */
final class MissingFields {
    /** @param taken what the file supplies, or null for nothing */
    record Supply(@Nullable FileLayout taken, MissingFields rest) {}

    /** These fields have values of their own, and one file supplies each. */
    private final Set<Integer> leaves;
    /** These are lists and structs, which every 2.0 file with one of their leaves lists too. */
    private final Set<Integer> parents;

    private final Map<FileLayout, Supply> supplies = new HashMap<>();

    private MissingFields(Set<Integer> leaves, Set<Integer> parents) {
        this.leaves = leaves;
        this.parents = parents;
    }

    static MissingFields of(Collection<LanceField> columns) {
        MissingFields missing = new MissingFields(new HashSet<>(), new HashSet<>());
        columns.forEach(missing::add);
        return missing;
    }

    private void add(LanceField field) {
        if (field.children().isEmpty() || field.isPackedStruct() || field.isBlob()) {
            leaves.add(field.id());
        } else {
            parents.add(field.id());
            field.children().forEach(this::add);
        }
    }

    boolean isEmpty() {
        return leaves.isEmpty();
    }

    /** Adds what each file supplies to {@code found}, earlier files first, and returns what is left. */
    MissingFields take(List<DataFile> files, List<DataFile> found) {
        MissingFields left = this;
        for (DataFile file : files) {
            Supply supply = left.supplies.computeIfAbsent(file.layout(), left::supplyOf);
            if (supply.taken() != null) {
                found.add(file.withLayout(supply.taken()));
            }
            left = supply.rest();
        }
        return left;
    }

    private Supply supplyOf(FileLayout layout) {
        FileLayout taken = layout.retain(id -> leaves.contains(id) || parents.contains(id));
        if (!taken.holdsAny(leaves::contains)) {
            return new Supply(null, this);
        }
        Set<Integer> left = new HashSet<>(leaves);
        taken.fieldIds().forEach(left::remove);
        return new Supply(taken, new MissingFields(left, parents));
    }
}
