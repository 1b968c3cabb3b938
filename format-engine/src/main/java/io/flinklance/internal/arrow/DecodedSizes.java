package io.flinklance.internal.arrow;

import java.util.List;
import java.util.Objects;
import java.util.function.IntToLongFunction;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.BaseVariableWidthViewVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.complex.BaseListVector;
import org.apache.arrow.vector.complex.LargeListVector;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.jspecify.annotations.Nullable;

/** Measures what the rows of a batch take once their dictionaries and views are decoded, which a small input can hide. */
final class DecodedSizes {
    /** A decoded value takes about this much for its offset, or for itself if it is a number. */
    private static final int SLOT_BYTES = Long.BYTES;

    private DecodedSizes() {}

    /** Returns the end of the rows from {@code from} on that decode to at most {@code maxBytes}, or of the first alone. */
    static int endOfPart(List<FieldVector> columns, DictionaryProvider dictionaries, int from, int to, long maxBytes) {
        IntToLongFunction sizes = ofAll(columns, dictionaries);
        long bytes = 0;
        for (int row = from; row < to && sizes != null; row++) {
            bytes += sizes.applyAsLong(row);
            if (bytes > maxBytes) {
                return Math.max(row, from + 1);
            }
        }
        return to;
    }

    /** Returns the bytes by row, or null if the vectors have nothing to decode. */
    private static @Nullable IntToLongFunction ofAll(List<FieldVector> vectors, DictionaryProvider dictionaries) {
        IntToLongFunction[] parts = vectors.stream()
                .map(vector -> of(vector, dictionaries))
                .filter(Objects::nonNull)
                .toArray(IntToLongFunction[]::new);
        if (parts.length == 0) {
            return null;
        }
        return row -> {
            long bytes = 0;
            for (IntToLongFunction part : parts) {
                bytes += part.applyAsLong(row);
            }
            return bytes;
        };
    }

    private static @Nullable IntToLongFunction of(FieldVector vector, DictionaryProvider dictionaries) {
        DictionaryEncoding encoding = vector.getField().getDictionary();
        if (encoding != null) {
            FieldVector values = dictionaries.lookup(encoding.getId()).getVector();
            return row -> valueBytes(values, vector.isNull(row) ? -1 : ((BaseIntVector) vector).getValueAsLong(row));
        }
        if (vector instanceof BaseVariableWidthViewVector) {
            return row -> valueBytes(vector, row);
        }
        IntToLongFunction children = ofAll(vector.getChildrenFromFields(), dictionaries);
        if (children != null && vector instanceof BaseListVector list) {
            return row -> sum(children, list.getElementStartIndex(row), list.getElementEndIndex(row));
        }
        if (children != null && vector instanceof LargeListVector list) {
            return row -> sum(children, list.getElementStartIndex(row), list.getElementEndIndex(row));
        }
        return children;
    }

    /** An index that points at nothing is for the decoding to judge. */
    private static long valueBytes(FieldVector values, long index) {
        return values instanceof VariableWidthFieldVector variable && index >= 0 && index < values.getValueCount()
                ? (long) SLOT_BYTES + variable.getValueLength((int) index)
                : SLOT_BYTES;
    }

    private static long sum(IntToLongFunction sizes, long from, long to) {
        long bytes = 0;
        for (long item = from; item < to; item++) {
            bytes += sizes.applyAsLong(Math.toIntExact(item));
        }
        return bytes;
    }
}
