package io.flinklance.internal.file.write.array;

import com.google.protobuf.Message;
import io.flinklance.internal.connector.model.Compression;
import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.write.encoding.FsstCompressor;
import io.flinklance.internal.file.write.encoding.PageDictionary;
import io.flinklance.internal.file.write.encoding.Workspace;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.io.EncodedPage;
import io.flinklance.internal.file.write.layout.DictionaryPages;
import io.flinklance.internal.file.write.layout.Levels;
import io.flinklance.internal.file.write.vector.ColumnSettings;
import io.flinklance.internal.file.write.vector.FixedShape;
import io.flinklance.internal.file.write.vector.FixedValues;
import io.flinklance.internal.file.write.vector.ValueBuffer;
import io.flinklance.internal.file.write.vector.VariableValues;
import io.flinklance.internal.file.write.vector.WriterColumn;
import io.flinklance.internal.proto.ArrayProto.ArrayEncoding;
import io.flinklance.internal.schema.LanceType;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;

/** Encodes the pages of a leaf column in file version 2.0, which keeps close to Arrow's buffers. */
public final class ArrayEncoder implements DictionaryPages.IndexedEncoder {
    private static final int MIN_DICTIONARY_VALUES = 100;
    private static final int MAX_DICTIONARY_ITEMS = 255;

    private final WriterColumn column;
    private final Workspace workspace;
    private final FsstCompressor fsst;
    private final @Nullable Message allNull;

    public ArrayEncoder(WriterColumn column, Workspace workspace) {
        this.column = column;
        this.workspace = workspace;
        this.fsst = new FsstCompressor(workspace);
        this.allNull = column.field().isDictionary() || column.isVariableWidth() ? null : ArrayDescriptions.ALL_NULL;
    }

    @Override
    public @Nullable Message allNull() {
        return allNull;
    }

    @Override
    public @Nullable Message verbatim(FixedShape shape, int rows) {
        return fixed(new FixedValues(shape), null, new ArrayList<>());
    }

    @Override
    public EncodedPage encode(Levels levels, ValueBuffer values) {
        boolean[] nulls = levels.nullSlots(values.count());
        List<ByteBuilder> buffers = new ArrayList<>();
        ArrayEncoding description;
        if (values instanceof FixedValues fixed) {
            description =
                    fixed.shape().packedBits().isEmpty() ? fixed(fixed, nulls, buffers) : packed(fixed, nulls, buffers);
        } else {
            description = variable((VariableValues) values, nulls, buffers);
        }
        return new EncodedPage(description, buffers);
    }

    private static int add(List<ByteBuilder> buffers, ByteBuilder buffer) {
        buffers.add(buffer);
        return buffers.size() - 1;
    }

    private static ArrayEncoding fixed(FixedValues values, boolean @Nullable [] nulls, List<ByteBuilder> buffers) {
        List<Integer> dimensions = values.shape().dimensions();
        ArrayEncoding encoding = ArrayDescriptions.flat(values.shape().itemBits(), add(buffers, values.data()));
        for (int depth = dimensions.size() - 1; depth >= 0; depth--) {
            ArrayEncoding items = withValidity(encoding, values.itemValidity(depth), buffers);
            encoding = ArrayDescriptions.fixedSizeList(dimensions.get(depth), items);
        }
        return withValidity(encoding, nulls == null ? null : validity(nulls), buffers);
    }

    private static ArrayEncoding withValidity(
            ArrayEncoding values, @Nullable ByteBuilder validity, List<ByteBuilder> buffers) {
        return validity == null
                ? ArrayDescriptions.noNulls(values)
                : ArrayDescriptions.someNulls(add(buffers, validity), values);
    }

    private static ByteBuilder validity(boolean[] nulls) {
        ByteBuilder validity = new ByteBuilder();
        validity.repeat(0, (nulls.length + 7) / 8);
        for (int i = 0; i < nulls.length; i++) {
            validity.array()[i / 8] |= (byte) ((nulls[i] ? 0 : 1) << (i % 8));
        }
        return validity;
    }

    private ArrayEncoding packed(FixedValues values, boolean @Nullable [] nulls, List<ByteBuilder> buffers) {
        List<FixedShape> shapes = column.field().isBlob()
                ? values.shape().packedBits().stream().map(FixedShape::scalar).toList()
                : column.children().stream().map(WriterColumn::shape).toList();
        // Only blobs are ever null here, and a null one is an empty one at position 1.
        for (int i = 0; nulls != null && i < nulls.length; i++) {
            if (nulls[i]) {
                LittleEndian.setLong(values.data().array(), values.start(i), 1);
            }
        }
        List<ArrayEncoding> fields = shapes.stream()
                .map(shape -> fixed(new FixedValues(shape), null, new ArrayList<>()))
                .toList();
        return ArrayDescriptions.packedStruct(fields, add(buffers, values.data()));
    }

    /** Indices cannot be null, so the nulls of a page share an item that is. */
    @Override
    public EncodedPage encodeIndexed(Levels levels, PageDictionary dictionary) {
        boolean[] nulls = levels.nullSlots(dictionary.indices().count());
        ValueBuffer items = dictionary.items();
        boolean[] nullItems = null;
        if (nulls != null) {
            dictionary.renumber(nulls, items.count(), 0);
            items.appendNulls(1);
            nullItems = new boolean[items.count()];
            nullItems[items.count() - 1] = true;
        }
        List<ByteBuilder> buffers = new ArrayList<>();
        return new EncodedPage(dictionary(dictionary, nullItems, buffers), buffers);
    }

    private ArrayEncoding variable(VariableValues values, boolean @Nullable [] nulls, List<ByteBuilder> buffers) {
        ColumnSettings settings = column.settings();
        // In this version Lance reads the offsets of FSST values as 32 bits, whatever the type.
        FsstCompressor.FsstValues symbols =
                settings.fsst() && values.offsetBits() == Integer.SIZE ? fsst.compress(values, true) : null;
        if (symbols != null) {
            return ArrayDescriptions.fsst(symbols.table(), binary(symbols.values(), nulls, null, buffers));
        }
        boolean isString = column.field().type().equals(LanceType.of(ArrowType.Utf8.INSTANCE));
        if (isString && values.count() >= MIN_DICTIONARY_VALUES && !settings.uncompressed()) {
            PageDictionary dictionary = new PageDictionary(values, workspace.indices(Byte.SIZE));
            int maxItems = Math.min(MAX_DICTIONARY_ITEMS, values.count() / settings.dictionaryDivisor());
            if (dictionary.build(values, nulls, maxItems, settings.dictionaryMaxBytes(), true)) {
                // For a column that is not of dictionary type, index 0 means null.
                dictionary.renumber(nulls, 0, 1);
                if (dictionary.items().count() == 0) {
                    dictionary.items().appendNulls(1);
                }
                return dictionary(dictionary, null, buffers);
            }
        }
        return binary(values, nulls, settings.compression(), buffers);
    }

    private ArrayEncoding dictionary(
            PageDictionary dictionary, boolean @Nullable [] nullItems, List<ByteBuilder> buffers) {
        ArrayEncoding indices = fixed(dictionary.indices(), null, buffers);
        ArrayEncoding items = dictionary.items() instanceof FixedValues fixed
                ? fixed(fixed, nullItems, buffers)
                : binary((VariableValues) dictionary.items(), nullItems, null, buffers);
        return ArrayDescriptions.dictionary(indices, items, dictionary.items().count());
    }

    /** Each value's end is stored, shifted past the data if the value is null. */
    private ArrayEncoding binary(
            VariableValues values,
            boolean @Nullable [] nulls,
            @Nullable Compression compression,
            List<ByteBuilder> buffers) {
        long nullShift = values.data().size() + 1L;
        ByteBuilder ends = workspace.pageData;
        ends.clear();
        for (int i = 0; i < values.count(); i++) {
            ends.putUnsigned(values.start(i + 1) + (nulls != null && nulls[i] ? nullShift : 0), Long.BYTES);
        }
        int endsBuffer = add(buffers, ends);
        ByteBuilder bytes = values.data();
        Compression applied = bytes.size() == 0 ? null : compression;
        if (applied != null) {
            workspace.chunk.clear();
            workspace.compressor.compress(applied, bytes.array(), 0, bytes.size(), workspace.chunk);
            bytes = workspace.chunk;
        }
        return ArrayDescriptions.binary(
                endsBuffer, ArrayDescriptions.flat(Byte.SIZE, add(buffers, bytes), applied), nullShift);
    }
}
