package io.flinklance.internal.file.write.layout;

import io.flinklance.internal.proto.LayoutProto.Layer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The repetition and definition levels of one page, numbered as Lance numbers them: from the leaf
 * outwards, counting only the kinds of null and empty that the page declares.
 *
 * @param rows the page's length
 * @param repetition one level per entry; absent outside lists
 * @param definition one level per entry; absent when nothing is null or empty
 * @param maxSlotLevel entries with a higher definition level have no value slot
 * @param layers what each layer declares, innermost first
 */
public record Levels(
        int count,
        int rows,
        byte @Nullable [] repetition,
        int maxRepetition,
        byte @Nullable [] definition,
        int maxDefinition,
        int maxSlotLevel,
        List<Layer> layers) {

    /** Returns the levels of rows that are neither nested nor null. */
    public static Levels flat(int rows) {
        return new Levels(rows, rows, null, 0, null, 0, 0, List.of(Layer.VALID_ITEM));
    }

    public static Levels of(Nesting nesting, EntryBuffer entries, int from, int to) {
        int count = to - from;
        boolean[] declared = declaredCodes(nesting, entries, from, to);
        byte[] levelOfCode = new byte[declared.length];
        List<Layer> layers = new ArrayList<>();
        int maxDefinition = 0;
        int maxSlotLevel = 0;
        for (int depth = nesting.depth(); depth >= 0; depth--) {
            for (int code = Nesting.nullCode(depth); code <= Nesting.emptyCode(depth); code++) {
                if (declared[code]) {
                    levelOfCode[code] = (byte) ++maxDefinition;
                    maxSlotLevel = code > nesting.lastSlotlessCode() ? maxDefinition : maxSlotLevel;
                }
            }
            boolean isList = nesting.layers().get(depth).isList();
            layers.add(kind(isList, declared[Nesting.nullCode(depth)], declared[Nesting.emptyCode(depth)]));
        }
        byte[] definition = null;
        if (maxDefinition > 0) {
            definition = new byte[count + Long.BYTES];
            for (int i = 0; i < count; i++) {
                definition[i] = levelOfCode[entries.code(from + i)];
            }
        }
        int lists = nesting.listCount();
        byte[] repetition = null;
        int rows = count;
        if (lists > 0) {
            repetition = new byte[count + Long.BYTES];
            for (int i = 0; i < count; i++) {
                int continued = entries.continued(from + i);
                repetition[i] = (byte) (lists - continued);
                rows -= continued == 0 ? 0 : 1;
            }
        }
        return new Levels(count, rows, repetition, lists, definition, maxDefinition, maxSlotLevel, layers);
    }

    private static boolean[] declaredCodes(Nesting nesting, EntryBuffer entries, int from, int to) {
        boolean[] declared = new boolean[Nesting.emptyCode(nesting.depth()) + 1];
        // When a read spans pages, Lance miscounts lists of lists that have no definition levels.
        boolean any = nesting.listCount() > 1;
        if (entries.hasCodes()) {
            for (int entry = from; entry < to; entry++) {
                declared[entries.code(entry)] = true;
                any |= entries.code(entry) != 0;
            }
        }
        // When a read spans pages, Lance miscounts a struct or fixed-size list that has several entries
        // per value and that only some of the pages declare nullable.
        for (int depth = 0; depth <= nesting.repeatingDepth(); depth++) {
            Nesting.NestingLayer outer = nesting.layers().get(depth);
            if (!outer.isList() && outer.nullable()) {
                declared[Nesting.nullCode(depth)] = true;
                any = true;
            }
        }
        // Lance tells which list a definition level belongs to by counting only the lists that
        // declare a level of their own.
        for (int depth = 0; any && depth <= nesting.depth(); depth++) {
            if (nesting.layers().get(depth).isList() && !declared[Nesting.nullCode(depth)]) {
                declared[Nesting.emptyCode(depth)] = true;
            }
        }
        return declared;
    }

    private static Layer kind(boolean isList, boolean nulls, boolean empties) {
        if (!isList) {
            return nulls ? Layer.NULLABLE_ITEM : Layer.VALID_ITEM;
        }
        if (nulls) {
            return empties ? Layer.NULLABLE_EMPTYABLE_LIST : Layer.NULLABLE_LIST;
        }
        return empties ? Layer.EMPTYABLE_LIST : Layer.VALID_LIST;
    }

    /**
     * Whether Lance 7 would misread these levels in a full-zip page. There it expects a value after
     * as many levels as there are nullable items and structs, even structs above a list.
     */
    boolean confuseFullZipReader() {
        int assumedSlotLevel = Collections.frequency(layers, Layer.NULLABLE_ITEM);
        for (int entry = 0; assumedSlotLevel > maxSlotLevel && entry < count; entry++) {
            if (!hasSlot(entry) && definitionAt(entry) <= assumedSlotLevel) {
                return true;
            }
        }
        return false;
    }

    /**
     * Returns the same entries with every nullable layer below the innermost list declared so. A full-zip
     * page needs that: when a read spans pages, Lance counts an undeclared layer by rows, not values.
     */
    Levels declaringNullableItems(Nesting nesting) {
        List<Layer> declared = new ArrayList<>(layers);
        int[] raise = new int[maxDefinition + 1];
        int level = 1;
        int added = 0;
        for (int depth = nesting.depth(); repetition != null && depth > nesting.repeatingDepth(); depth--) {
            int layer = nesting.depth() - depth;
            if (layers.get(layer) == Layer.NULLABLE_ITEM) {
                level++;
            } else if (nesting.layers().get(depth).nullable()) {
                declared.set(layer, Layer.NULLABLE_ITEM);
                Arrays.fill(raise, level, raise.length, ++added);
            }
        }
        if (added == 0) {
            return this;
        }
        byte[] raised = new byte[count];
        for (int entry = 0; entry < count; entry++) {
            raised[entry] = (byte) (definitionAt(entry) + raise[definitionAt(entry)]);
        }
        return new Levels(
                count, rows, repetition, maxRepetition, raised, maxDefinition + added, maxSlotLevel + added, declared);
    }

    static int bitsFor(int maxLevel) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(maxLevel);
    }

    int definitionAt(int entry) {
        return definition == null ? 0 : definition[entry] & 0xFF;
    }

    int repetitionAt(int entry) {
        return repetition == null ? 0 : repetition[entry];
    }

    boolean startsRow(int entry) {
        return repetitionAt(entry) == maxRepetition;
    }

    boolean hasSlot(int entry) {
        return definitionAt(entry) <= maxSlotLevel;
    }

    /** Returns the entry after the next {@code slots} value slots. */
    int skipSlots(int from, int slots) {
        if (maxDefinition == maxSlotLevel) {
            return from + slots;
        }
        int entry = from;
        for (int left = slots; left > 0; entry++) {
            left -= hasSlot(entry) ? 1 : 0;
        }
        return entry;
    }

    /** Marks the value slots that are null, or returns null if none can be. */
    public boolean @Nullable [] nullSlots(int slots) {
        if (maxSlotLevel == 0) {
            return null;
        }
        boolean[] nulls = new boolean[slots];
        for (int entry = 0, slot = 0; entry < count; entry++) {
            if (hasSlot(entry)) {
                nulls[slot++] = definitionAt(entry) != 0;
            }
        }
        return nulls;
    }

    boolean allStopped() {
        for (int entry = 0; entry < count; entry++) {
            if (definitionAt(entry) == 0) {
                return false;
            }
        }
        return true;
    }
}
