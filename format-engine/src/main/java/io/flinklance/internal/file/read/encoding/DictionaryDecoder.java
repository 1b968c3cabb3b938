package io.flinklance.internal.file.read.encoding;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Looks values up by their index. It works in pieces, so that its memory does not depend on the length of a read. */
public final class DictionaryDecoder {
    private static final int PIECE_VALUES = 1024;

    /** Strings up to this length are copied as a whole number of words, without a call or a branch on their length. */
    private static final int SHORT_BYTES = 16;

    /** Larger items are appended one at a time, without gathering. */
    private static final int GATHERED_ITEM_BYTES = 256;

    private final Values items;
    private final int size;
    private final @Nullable ByteSource validity;
    private final int longestItem;
    private final Scratch indices = new Scratch();
    private final Scratch gathered = new Scratch();

    /** The items must be in memory, and stay unchanged. */
    public DictionaryDecoder(Values items, int size) {
        this.size = size;
        this.validity = items instanceof Values.Masked masked ? masked.validity() : null;
        Values bare = items instanceof Values.Masked masked ? masked.values() : items;
        if (bare instanceof Values.Variable strings) {
            this.longestItem = IntStream.range(0, size)
                    .map(i -> strings.starts()[i + 1] - strings.starts()[i])
                    .max()
                    .orElse(0);
            this.items = longestItem <= SHORT_BYTES ? padded(strings) : strings;
        } else {
            this.longestItem = 0;
            this.items = bare;
        }
    }

    private static Values padded(Values.Variable strings) {
        Slice data = strings.data();
        byte[] bytes = Arrays.copyOfRange(data.array(), data.offset(), data.offset() + data.length() + SHORT_BYTES);
        return new Values.Variable(Slice.of(bytes), strings.starts(), strings.size());
    }

    /** Returns values that repeat a single one as often as it is asked for. */
    public static Values repeating(Values single) {
        DictionaryDecoder dictionary = new DictionaryDecoder(single, 1);
        return (builder, from, count) -> {
            for (int left = count; left > 0; left -= PIECE_VALUES) {
                int piece = Math.min(left, PIECE_VALUES);
                dictionary.append(dictionary.indices.ints(piece), piece, builder);
            }
        };
    }

    /** Returns the items at the given indices. If {@code zeroIsNull}, the items are numbered from 1. */
    public Values lookUp(Values indexValues, boolean zeroIsNull) {
        if (!(indexValues instanceof Values.Fixed fixed)) {
            throw Damage.of("dictionary indices are not numbers");
        }
        int width = ChunkDecoders.wordBytes(fixed.bits());
        return (builder, from, count) -> {
            for (int done = 0; done < count; done += Math.min(count - done, PIECE_VALUES)) {
                int piece = Math.min(count - done, PIECE_VALUES);
                Slice stored = fixed.data().slice((from + done) * width, (long) piece * width);
                append(readIndices(stored, width, piece, zeroIsNull ? 1 : 0, builder), piece, builder);
            }
        };
    }

    private int[] readIndices(Slice stored, int width, int count, int first, VectorBuilder builder) {
        int[] result = indices.ints(count);
        LittleEndian.getInts(stored.array(), stored.offset(), width, result, count);
        int signs = 0;
        for (int i = 0; i < count; i++) {
            result[i] -= first;
            signs |= result[i] | (size - 1 - result[i]);
        }
        for (int i = 0; signs < 0 && i < count; i++) {
            if (result[i] < 0 || result[i] >= size) {
                if (first == 1 && result[i] == -1) {
                    builder.nulls().set(builder.count() + i);
                } else {
                    builder.requireNull(builder.count() + i);
                }
                result[i] = 0;
            }
        }
        return result;
    }

    private void append(int[] chosen, int count, VectorBuilder builder) {
        int start = builder.count();
        if (size == 0) {
            builder.appendBlanks(count);
            return;
        }
        if (items instanceof Values.Variable strings && longestItem <= GATHERED_ITEM_BYTES) {
            gatherStrings(strings, chosen, count).appendTo(builder, 0, count);
        } else if (items instanceof Values.Fixed fixed && fixed.bits() > 0 && fixed.bits() <= GATHERED_ITEM_BYTES * 8) {
            new Values.Fixed(fixed.bits(), gatherFixed(fixed, chosen, count)).appendTo(builder, 0, count);
        } else {
            for (int i = 0; i < count; i++) {
                items.appendTo(builder, chosen[i], 1);
            }
        }
        if (validity != null) {
            Slice bitmap = validity.slice(0, (size + 7L) / 8);
            for (int i = 0; i < count; i++) {
                if (bit(bitmap, chosen[i]) == 0) {
                    builder.nulls().set(start + i);
                }
            }
        }
    }

    private Values gatherStrings(Values.Variable strings, int[] chosen, int count) {
        byte[] source = strings.data().array();
        int base = strings.data().offset();
        int[] itemStarts = strings.starts();
        byte[] text = gathered.bytes((long) count * longestItem + SHORT_BYTES);
        int[] starts = gathered.ints(count + 1L);
        boolean allShort = longestItem <= SHORT_BYTES;
        int length = 0;
        for (int i = 0; i < count; i++) {
            int from = itemStarts[chosen[i]];
            int itemLength = itemStarts[chosen[i] + 1] - from;
            if (allShort) {
                LittleEndian.setLong(text, length, LittleEndian.getLong(source, from));
                LittleEndian.setLong(text, length + Long.BYTES, LittleEndian.getLong(source, from + Long.BYTES));
            } else {
                System.arraycopy(source, base + from, text, length, itemLength);
            }
            starts[i] = length;
            length += itemLength;
        }
        starts[count] = length;
        return new Values.Variable(new Slice(text, 0, length), starts, count);
    }

    private Slice gatherFixed(Values.Fixed fixed, int[] chosen, int count) {
        Slice all = fixed.data().slice(0, (size * fixed.bits() + 7) / 8);
        byte[] source = all.array();
        int base = all.offset();
        int width = (int) fixed.bits() / 8;
        byte[] target = gathered.bytes((long) count * Math.max(1, width));
        switch (width) {
            case 0 -> {
                Arrays.fill(target, 0, count, (byte) 0);
                for (int i = 0; i < count; i++) {
                    target[i >>> 3] = (byte) (target[i >>> 3] | (bit(all, chosen[i]) << (i & 7)));
                }
            }
            case Integer.BYTES -> {
                for (int i = 0; i < count; i++) {
                    LittleEndian.setInt(
                            target, i * Integer.BYTES, LittleEndian.getInt(source, base + chosen[i] * Integer.BYTES));
                }
            }
            case Long.BYTES -> {
                for (int i = 0; i < count; i++) {
                    LittleEndian.setLong(
                            target, i * Long.BYTES, LittleEndian.getLong(source, base + chosen[i] * Long.BYTES));
                }
            }
            default -> {
                for (int i = 0; i < count; i++) {
                    System.arraycopy(source, base + chosen[i] * width, target, i * width, width);
                }
            }
        }
        return Slice.of(target);
    }

    private static int bit(Slice bitmap, int index) {
        return (bitmap.array()[bitmap.offset() + (index >>> 3)] >>> (index & 7)) & 1;
    }
}
