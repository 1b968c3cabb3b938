package io.flinklance.internal.file.write.layout;

import com.google.protobuf.Message;
import io.flinklance.internal.file.write.encoding.PageDictionary;
import io.flinklance.internal.file.write.io.EncodedPage;
import io.flinklance.internal.file.write.vector.FixedShape;
import io.flinklance.internal.file.write.vector.FixedValues;
import io.flinklance.internal.file.write.vector.Gatherer;
import io.flinklance.internal.file.write.vector.ValueBuffer;
import io.flinklance.internal.file.write.vector.WriterColumn;
import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;

/**
 * Buffers a column of dictionary type as indices, and encodes its pages.
 *
 * <p>A read that spans pages makes Lance join their dictionaries, and it does not reliably drop the values that they
 * share. So the dictionaries of all of a file's pages must fit the index type together, and a column whose index type
 * is narrow is kept in one page.
 */
public final class DictionaryPages implements Gatherer, PageEncoder {
    /** A dictionary that takes more than this is written out even if its index type is narrow. */
    public static final long MAX_HELD_BYTES = 32 << 20;

    private final WriterColumn column;
    private final Gatherer decoded;
    private final IndexedEncoder encoder;
    private final FixedValues indices;
    private PageDictionary dictionary;
    private long itemsWritten;

    /** Encodes pages of dictionary indices for one family of file versions. */
    public interface IndexedEncoder extends PageEncoder {
        /** Returns null if the rows do not fit one page. It may add an item that stands for null. */
        @Nullable
        EncodedPage encodeIndexed(Levels levels, PageDictionary dictionary);
    }

    public DictionaryPages(WriterColumn column, Gatherer decoded, IndexedEncoder encoder) {
        this.column = column;
        this.decoded = decoded;
        this.encoder = encoder;
        this.indices = new FixedValues(FixedShape.scalar(column.keyBits()));
        this.dictionary = new PageDictionary(decoded.values(), indices);
    }

    @Override
    public ValueBuffer values() {
        return indices;
    }

    @Override
    public void append(FieldVector vector, int from, int to) {
        decoded.append(vector, from, to);
        if (!dictionary.build(decoded.values(), null, column.maxKeys(), Long.MAX_VALUE, false)) {
            throw new DictionaryFullException(column);
        }
        decoded.values().clear();
    }

    @Override
    public long sharedBytes() {
        return dictionary.items().sizeBytes();
    }

    @Override
    public boolean holdsBack() {
        return column.field().isNarrowDictionary() && dictionary.items().data().size() <= MAX_HELD_BYTES;
    }

    @Override
    public void clear() {
        indices.clear();
        dictionary = new PageDictionary(decoded.values(), indices);
    }

    @Override
    public @Nullable EncodedPage encode(Levels levels, ValueBuffer slots) {
        EncodedPage page = encoder.encodeIndexed(levels, dictionary.over((FixedValues) slots));
        itemsWritten += page == null ? 0 : dictionary.items().count();
        if (itemsWritten > column.maxKeys()) {
            throw new DictionaryFullException(column);
        }
        return page;
    }

    @Override
    public @Nullable Message allNull() {
        return column.field().isNarrowDictionary() ? null : encoder.allNull();
    }
}
