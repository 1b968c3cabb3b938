package io.flinklance.internal.file.write.layout;

import java.util.ArrayList;
import java.util.List;

/**
 * The layers from a top-level column down to a leaf, outermost first.
 *
 * <p>While rows are buffered, an entry's definition is a code that names the layer at which it
 * stops, and its repetition is the number of lists that it continues. Neither depends on what lies
 * below, so the children of a struct share them. {@link Levels} turns them into Lance's numbers.
 *
 * @param entriesPerRow the product of the sizes of the fixed-size lists of structs on the way
 * @param repeatingDepth the depth of the innermost list of either kind, or -1
 */
public record Nesting(List<NestingLayer> layers, int entriesPerRow, int repeatingDepth) {
    public static final Nesting ROOT = new Nesting(List.of(), 1, -1);

    record NestingLayer(boolean isList, boolean nullable) {}

    public Nesting enter(boolean isList, boolean nullable) {
        List<NestingLayer> longer = new ArrayList<>(layers);
        longer.add(new NestingLayer(isList, nullable));
        return new Nesting(List.copyOf(longer), entriesPerRow, isList ? layers.size() : repeatingDepth);
    }

    /** Makes the innermost layer a fixed-size list. */
    public Nesting times(int size) {
        return new Nesting(layers, Math.multiplyExact(entriesPerRow, size), depth());
    }

    public static int nullCode(int depth) {
        return 2 * depth + 1;
    }

    public static int emptyCode(int depth) {
        return 2 * depth + 2;
    }

    /** The depth of the innermost layer. */
    public int depth() {
        return layers.size() - 1;
    }

    public int listCount() {
        int lists = 0;
        for (NestingLayer layer : layers) {
            lists += layer.isList() ? 1 : 0;
        }
        return lists;
    }

    /** Entries with a code from 1 to this one stop at or above a list, and so have no value slot. */
    int lastSlotlessCode() {
        int code = 0;
        for (int depth = 0; depth < layers.size(); depth++) {
            if (layers.get(depth).isList()) {
                code = emptyCode(depth);
            }
        }
        return code;
    }
}
