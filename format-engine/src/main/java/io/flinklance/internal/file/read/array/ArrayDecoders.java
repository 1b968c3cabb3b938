package io.flinklance.internal.file.read.array;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.connector.model.Compression.Scheme;
import io.flinklance.internal.file.read.encoding.DictionaryDecoder;
import io.flinklance.internal.file.read.encoding.Fsst;
import io.flinklance.internal.file.read.encoding.RowShape;
import io.flinklance.internal.file.read.encoding.Values;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.PageReader;
import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.file.read.io.StoredPage;
import io.flinklance.internal.file.read.vector.VariableWidthBuilder;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import io.flinklance.internal.proto.ArrayProto;
import io.flinklance.internal.proto.ArrayProto.ArrayEncoding;
import io.flinklance.internal.schema.Limits;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Builds the values that a page's tree of encodings describes.
 *
 * @param dictionaryType whether dictionary items are numbered from 0; otherwise index 0 means null
 */
record ArrayDecoders(StoredPage page, boolean dictionaryType) {
    /** Lance aims at pages of 8 MiB, but cuts them by rows, so that uneven values can make one of any size. */
    private static final int HEAP_PAGE_BYTES = 16 << 20;

    static ArrayEncoding parse(Slice encoding) {
        return Damage.parse(ArrayEncoding.parser(), encoding);
    }

    /** Opens the page. All encodings of file version 2.0 allow reading from any row. */
    PageReader reader(VectorBuilder builder) {
        Values values = values(parse(page.encoding()));
        return (firstRow, rowCount, expectedEnd) -> {
            page.readAheadTo(expectedEnd);
            values.appendTo(builder, firstRow, rowCount);
        };
    }

    private Values values(ArrayEncoding encoding) {
        return switch (encoding.getKindCase()) {
            case FLAT -> flat(encoding.getFlat());
            case NULLABLE -> nullable(encoding.getNullable());
            case FIXED_SIZE_LIST ->
                new Values.Lists(
                        encoding.getFixedSizeList().getDimension(),
                        values(encoding.getFixedSizeList().getItems()));
            case BINARY -> binary(encoding.getBinary(), null);
            case FSST ->
                binary(
                        withoutNulls(encoding.getFsst().getBinary()).getBinary(),
                        new Fsst(encoding.getFsst().getSymbolTable()));
            case DICTIONARY -> dictionary(encoding.getDictionary());
            case PACKED_STRUCT -> packedStruct(encoding.getPackedStruct());
            case FIXED_SIZE_BINARY -> equalLengthStrings(encoding.getFixedSizeBinary());
            case BITPACKED ->
                new BitStream(
                        encoding.getBitpacked(), buffer(encoding.getBitpacked().getBuffer()));
            case LANE_PACKED ->
                new LanePacked(
                        encoding.getLanePacked(),
                        buffer(encoding.getLanePacked().getBuffer()));
            case LIST, STRUCT -> throw Damage.of("its encoding does not fit its type");
            case KIND_NOT_SET -> throw Damage.unknown("encoding");
        };
    }

    private Values.Fixed flat(ArrayProto.Flat flat) {
        ByteSource stored = buffer(flat.getBuffer());
        return new Values.Fixed(
                flat.getBits(),
                switch (flat.getCompression().getScheme()) {
                    case "", "none" -> stored;
                    case "lz4" -> decompress(Scheme.LZ4, stored);
                    case "zstd" -> decompress(Scheme.ZSTD, stored);
                    default -> throw Damage.unknown("compression");
                });
    }

    private ByteSource decompress(Scheme scheme, ByteSource stored) {
        stored.readAheadTo(stored.size());
        return page.decompressor().open(scheme, stored, 0, stored.size(), new Scratch(), HEAP_PAGE_BYTES);
    }

    private Values nullable(ArrayProto.Nullable nullable) {
        return switch (nullable.getKindCase()) {
            case NO_NULLS -> values(nullable.getNoNulls().getValues());
            case SOME_NULLS ->
                new Values.Masked(
                        bytes(nullable.getSomeNulls().getValidity(), 1),
                        values(nullable.getSomeNulls().getValues()));
            case ALL_NULLS -> Values.NULLS;
            case KIND_NOT_SET -> throw Damage.unknown("encoding");
        };
    }

    private StoredStrings binary(ArrayProto.Binary binary, @Nullable Fsst fsst) {
        return new StoredStrings(
                ends(binary.getEnds(), binary.getNullShift()), bytes(binary.getBytes(), Byte.SIZE), fsst);
    }

    /** Strings or binaries that happen to have one length are stored without offsets. */
    private Values equalLengthStrings(ArrayProto.FixedSizeBinary strings) {
        ByteSource bytes = bytes(strings.getBytes(), Byte.SIZE);
        int width = strings.getWidth();
        return (builder, from, count) -> {
            long first = Math.multiplyExact(from, width);
            bytes.checkRange(first, (long) count * width);
            builder.requireRoom(count * ((long) width + Integer.BYTES));
            int[] starts = new int[count + 1];
            Arrays.setAll(starts, i -> Math.multiplyExact(i, width));
            builder.as(VariableWidthBuilder.class).append(bytes, first, starts, 0, count);
        };
    }

    EndOffsets ends(ArrayEncoding encoding, long nullShift) {
        return new EndOffsets(bytes(encoding, Long.SIZE), nullShift, new Scratch());
    }

    private Values dictionary(ArrayProto.Dictionary dictionary) {
        int size = Damage.atMost(dictionary.getItemCount(), Integer.MAX_VALUE, "a dictionary's size");
        Values indices = values(dictionary.getIndices());
        Values items = values(dictionary.getItems());
        DictionaryDecoder lookup =
                new DictionaryDecoder(items instanceof StoredStrings strings ? strings.inMemory(0, size) : items, size);
        return indices instanceof Values.Masked masked
                ? new Values.Masked(masked.validity(), lookup.lookUp(numbers(masked.values()), !dictionaryType))
                : lookup.lookUp(numbers(indices), !dictionaryType);
    }

    private Values packedStruct(ArrayProto.PackedStruct struct) {
        List<RowShape> children =
                struct.getChildrenList().stream().map(child -> shape(child, 1)).toList();
        return new RowShape.PackedStruct(children).over(buffer(struct.getBuffer()));
    }

    private static RowShape shape(ArrayEncoding wrapped, int perRow) {
        ArrayEncoding encoding = withoutNulls(wrapped);
        if (encoding.hasFixedSizeList()) {
            ArrayProto.FixedSizeList list = encoding.getFixedSizeList();
            int dimension = Damage.atMost(list.getDimension(), Limits.MAX_VALUE_BYTES, "a list's length");
            RowShape items = shape(list.getItems(), Math.multiplyExact(perRow, dimension));
            return new RowShape.FixedLists(dimension, perRow, false, items);
        }
        check(encoding.hasFlat(), "a packed struct's child is not of fixed width");
        return new RowShape.Flat(encoding.getFlat().getBits(), perRow);
    }

    private static ArrayEncoding withoutNulls(ArrayEncoding encoding) {
        return encoding.getNullable().hasNoNulls()
                ? encoding.getNullable().getNoNulls().getValues()
                : encoding;
    }

    /** Returns the plain bytes of numbers that must have the given width. */
    ByteSource bytes(ArrayEncoding encoding, int bits) {
        Values.Fixed numbers = numbers(values(encoding));
        check(numbers.bits() == bits, "its offsets, bytes or null flags have the wrong width");
        return numbers.data();
    }

    private static Values.Fixed numbers(Values values) {
        if (values instanceof Values.Fixed fixed) {
            return fixed;
        }
        if (values instanceof PackedNumbers packed) {
            return new Values.Fixed(packed.wordBytes * 8L, packed);
        }
        throw Damage.unknown("combination of encodings");
    }

    private ByteSource buffer(ArrayProto.BufferRef reference) {
        if (reference.getScope() != ArrayProto.BufferRef.Scope.PAGE) {
            throw Damage.unknown("buffer outside its page");
        }
        return page.buffer(reference.getIndex());
    }
}
