package io.flinklance.internal.file.read.encoding;

import io.flinklance.internal.connector.model.Compression.Scheme;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.Decompressor;
import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.proto.LayoutProto;
import io.flinklance.internal.proto.LayoutProto.Encoding;

/** Builds the decoder that a description asks for. */
public final class ChunkDecoders {
    private ChunkDecoders() {}

    /** Creates the decoder of a mini-block chunk's values. */
    public static ChunkDecoder forChunk(Encoding encoding, Decompressor decompressor) {
        return create(encoding, decompressor, false);
    }

    /** Creates a decoder of levels or dictionary items, which always fill a single buffer. */
    public static ChunkDecoder forBlock(Encoding encoding, Decompressor decompressor) {
        return create(encoding, decompressor, true);
    }

    private static ChunkDecoder create(Encoding encoding, Decompressor decompressor, boolean block) {
        return switch (encoding.getKindCase()) {
            case FLAT, FIXED_SIZE_LIST -> (buffers, count) -> plain(encoding, buffers, 0, count);
            case VARIABLE -> new VariableWidth(flatBytes(encoding.getVariable().getOffsets()), block, new Scratch());
            case INLINE_BITPACKING ->
                new InlineBitpacking(wordBytes(encoding.getInlineBitpacking().getUnpackedBits()), new Scratch());
            case OUT_OF_LINE_BITPACKING ->
                new OutOfLineBitpacking(
                        wordBytes(encoding.getOutOfLineBitpacking().getUnpackedBits()),
                        flatBits(encoding.getOutOfLineBitpacking().getPacked()));
            case RUN_LENGTH ->
                new RunLength(
                        flatBytes(encoding.getRunLength().getValues()),
                        flatBytes(encoding.getRunLength().getLengths()),
                        block,
                        new Scratch());
            case BYTE_STREAM_SPLIT ->
                new ByteStreamSplit(flatBytes(encoding.getByteStreamSplit().getValues()), new Scratch());
            case FSST -> fsst(encoding.getFsst(), decompressor, block);
            case GENERAL -> general(encoding.getGeneral(), decompressor, block);
            case PACKED_STRUCT -> {
                RowShape shape = RowShape.of(encoding);
                yield (buffers, count) -> shape.over(buffers[0]);
            }
            case CONSTANT -> (buffers, count) -> constant(encoding.getConstant());
            case VARIABLE_PACKED_STRUCT, KIND_NOT_SET -> throw Damage.unknown("encoding");
        };
    }

    /** Each level of lists whose items can be null has a bitmap, and the items come last. */
    private static Values plain(Encoding encoding, Slice[] buffers, int next, long count) {
        if (!encoding.hasFixedSizeList()) {
            long bits = flatBits(encoding);
            return new Values.Fixed(bits, buffers[next].slice(0, (Math.multiplyExact(count, bits) + 7) / 8));
        }
        LayoutProto.FixedSizeList list = encoding.getFixedSizeList();
        long itemCount = Math.multiplyExact(count, list.getDimension());
        Values items = plain(list.getValues(), buffers, list.getHasValidity() ? next + 1 : next, itemCount);
        return new Values.Lists(
                list.getDimension(), list.getHasValidity() ? new Values.Masked(buffers[next], items) : items);
    }

    private static ChunkDecoder fsst(LayoutProto.Fsst description, Decompressor decompressor, boolean block) {
        ChunkDecoder codes = create(description.getValues(), decompressor, block);
        Fsst fsst = new Fsst(description.getSymbolTable());
        return (buffers, count) -> {
            if (codes.decode(buffers, count) instanceof Values.Variable values) {
                return fsst.expand(values);
            }
            throw Damage.of("FSST codes are not strings");
        };
    }

    private static ChunkDecoder general(LayoutProto.General description, Decompressor decompressor, boolean block) {
        ChunkDecoder inner = create(description.getValues(), decompressor, block);
        Scheme scheme = scheme(description);
        Scratch plain = new Scratch();
        return (buffers, count) -> {
            buffers[0] = decompressor.decompress(scheme, buffers[0], plain);
            return inner.decode(buffers, count);
        };
    }

    static Scheme scheme(LayoutProto.General description) {
        return switch (description.getCompression().getScheme()) {
            case LZ4 -> Scheme.LZ4;
            case ZSTD -> Scheme.ZSTD;
            case SCHEME_UNSET, UNRECOGNIZED -> throw Damage.unknown("compression");
        };
    }

    private static Values constant(LayoutProto.Constant constant) {
        Slice value = Slice.of(constant.getValue());
        return constant.hasValue()
                ? DictionaryDecoder.repeating(new Values.Fixed(value.length() * 8L, value))
                : Values.NULLS;
    }

    private static int flatBytes(Encoding encoding) {
        return wordBytes(flatBits(encoding));
    }

    static int flatBits(Encoding encoding) {
        if (!encoding.hasFlat() || encoding.getFlat().hasCompression()) {
            throw Damage.unknown("combination of encodings");
        }
        return Damage.atMost(encoding.getFlat().getBits(), Integer.MAX_VALUE, "a value's width");
    }

    /** Returns the bytes in a number of 8, 16, 32 or 64 bits. */
    public static int wordBytes(long bits) {
        if (bits != 8 && bits != 16 && bits != 32 && bits != 64) {
            throw Damage.of("a number is " + Long.toUnsignedString(bits) + " bits wide");
        }
        return (int) bits / 8;
    }
}
