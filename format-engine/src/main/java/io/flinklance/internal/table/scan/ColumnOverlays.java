package io.flinklance.internal.table.scan;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.manifest.FileLayout;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.apache.arrow.vector.FieldVector;

/**
 * The overlays of one column, lowest first. An overlay leaves alone the children of a struct that it has no column for, as
 * a whole file does. It replaces a list whole, since the lengths change.
 */
final class ColumnOverlays {
    /** Neighbouring overlays that lack the same children, each given as the positions that lead to it. */
    private record Layer(List<List<Integer>> lacking, List<OverlayReader.OverlaidColumn> overlays) {}

    private final LanceField field;
    private final List<Layer> layers = new ArrayList<>();

    ColumnOverlays(LanceField field) {
        this.field = field;
    }

    void add(OverlayReader overlay) {
        List<List<Integer>> lacking = new ArrayList<>();
        findLacking(field, overlay.layout(), List.of(), lacking);
        if (layers.isEmpty() || !layers.get(layers.size() - 1).lacking().equals(lacking)) {
            layers.add(new Layer(lacking, new ArrayList<>()));
        }
        layers.get(layers.size() - 1).overlays().add(overlay.column(field));
    }

    private static void findLacking(
            LanceField field, FileLayout layout, List<Integer> path, List<List<Integer>> found) {
        if (!FragmentReader.holds(layout, field)) {
            found.add(path);
        } else if ((field.isStruct() || field.isFixedSizeList()) && !field.isPackedStruct() && !field.isBlob()) {
            for (int i = 0; i < field.children().size(); i++) {
                List<Integer> longer = new ArrayList<>(path);
                longer.add(i);
                findLacking(field.children().get(i), layout, longer, found);
            }
        }
    }

    /** Patches the column of the batch that the overlays were moved to. */
    void applyTo(FieldVector column, long firstOffset, BatchPatch patch) {
        for (Layer layer : layers) {
            patch.clear();
            layer.overlays().forEach(values -> values.addTo(patch));
            patch.applyTo(
                    column,
                    (int) firstOffset,
                    layer.lacking().isEmpty() ? Set.of() : vectorsAt(layer.lacking(), column));
            layer.overlays().forEach(OverlayReader.OverlaidColumn::release);
        }
    }

    private static Set<FieldVector> vectorsAt(List<List<Integer>> paths, FieldVector column) {
        Set<FieldVector> vectors = Collections.newSetFromMap(new IdentityHashMap<>());
        for (List<Integer> path : paths) {
            FieldVector vector = column;
            for (int child : path) {
                vector = vector.getChildrenFromFields().get(child);
            }
            vectors.add(vector);
        }
        return vectors;
    }
}
