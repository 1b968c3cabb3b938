package io.flinklance.internal.table.group;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FileLayout;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The fields of a fragment that no whole file has supplied yet. Fragments repeat the same few layouts, so
 * what a layout supplies is worked out once and then costs one look-up, however many columns there are.
 */
final class MissingFields {
    /** @param taken what the file supplies, or null for nothing */
    record Supply(@Nullable FileLayout taken, MissingFields rest) {}

    private record Listing(FileLayout layout, int level) {}

    private static final Comparator<DataFile> HIGHEST_FIRST =
            Comparator.comparingInt(DataFile::level).reversed();

    /** These fields have values of their own. Each has the lowest level found so far, which later entries must be below. */
    private final Map<Integer, Integer> leaves;
    /** These are lists and structs, which every 2.0 file with one of their leaves lists too. */
    private final Set<Integer> parents;

    private final Map<Listing, Supply> supplies = new HashMap<>();

    private MissingFields(Map<Integer, Integer> leaves, Set<Integer> parents) {
        this.leaves = leaves;
        this.parents = parents;
    }

    static MissingFields of(Collection<LanceField> columns) {
        MissingFields missing = new MissingFields(new HashMap<>(), new HashSet<>());
        columns.forEach(missing::add);
        return missing;
    }

    private void add(LanceField field) {
        if (field.children().isEmpty() || field.isPackedStruct() || field.isBlob()) {
            leaves.put(field.id(), Integer.MAX_VALUE);
        } else {
            parents.add(field.id());
            field.children().forEach(this::add);
        }
    }

    boolean isEmpty() {
        return leaves.isEmpty();
    }

    /**
     * Adds what each file supplies to {@code found}, and returns what is left. Overlays come first, and otherwise earlier
     * files. The lists of one fragment must be taken from the newest to the oldest.
     */
    MissingFields take(List<DataFile> files, List<DataFile> found) {
        MissingFields left = this;
        for (DataFile file :
                files.size() < 2 ? files : files.stream().sorted(HIGHEST_FIRST).toList()) {
            Supply supply = left.supplies.computeIfAbsent(new Listing(file.layout(), file.level()), left::supplyOf);
            if (supply.taken() != null) {
                found.add(file.withLayout(supply.taken()));
            }
            left = supply.rest();
        }
        return left;
    }

    private Supply supplyOf(Listing listing) {
        int level = listing.level();
        FileLayout taken = listing.layout().retain(id -> level < leaves.getOrDefault(id, 0) || parents.contains(id));
        if (!taken.holdsAny(leaves::containsKey)) {
            return new Supply(null, this);
        }
        Map<Integer, Integer> left = new HashMap<>(leaves);
        taken.fieldIds().forEach(id -> left.computeIfPresent(id, (leaf, above) -> level == 0 ? null : level));
        return new Supply(taken, new MissingFields(left, parents));
    }
}
