package io.flinklance.internal.table.manifest;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.flinklance.internal.proto.RowIdProto;
import io.flinklance.internal.schema.OpaqueBytes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LongSummaryStatistics;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Codes a sequence of row ids one segment at a time, each in the smallest of Lance's forms. */
final class IdSegmentCodec {
    /** Takes the next rows of a sequence, and the value of the first. */
    interface RunReader {
        void accept(long first, long length);
    }

    private IdSegmentCodec() {}

    /** Shows the ids as runs of consecutive ones. */
    static void decode(OpaqueBytes encoded, RunReader reader) throws IOException {
        WireCodec in = new WireCodec(encoded.unwrap(), 0, encoded.size());
        while (in.next()) {
            if (in.field() == RowIdProto.IdSequence.SEGMENTS_FIELD_NUMBER) {
                decode(in.message(RowIdProto.Segment.parser()), reader);
            } else {
                in.skip();
            }
        }
    }

    static void decode(RowIdProto.Segment segment, RunReader reader) throws IOException {
        switch (segment.getFormCase()) {
            case RANGE -> {
                RowIdProto.Range range = segment.getRange();
                reader.accept(range.getStart(), length(range.getStart(), range.getEnd()));
            }
            case WITH_HOLES -> decode(segment.getWithHoles(), reader);
            case WITH_BITMAP -> decode(segment.getWithBitmap(), reader);
            case SORTED -> values(segment.getSorted()).forEach(id -> reader.accept(id, 1));
            case UNSORTED -> values(segment.getUnsorted()).forEach(id -> reader.accept(id, 1));
            case FORM_NOT_SET -> throw noValidForm();
        }
    }

    private static void decode(RowIdProto.RangeWithHoles range, RunReader reader) throws IOException {
        long next = range.getStart();
        for (long hole : values(range.getHoles()).sorted().toArray()) {
            if (hole >= next && hole < range.getEnd()) {
                reader.accept(next, length(next, hole));
                next = hole + 1;
            }
        }
        reader.accept(next, length(next, range.getEnd()));
    }

    private static void decode(RowIdProto.RangeWithBitmap range, RunReader reader) throws IOException {
        long span = length(range.getStart(), range.getEnd());
        BitSet present = BitSet.valueOf(range.getBitmap().asReadOnlyByteBuffer());
        for (int from = present.nextSetBit(0); from >= 0 && from < span; ) {
            int to = present.nextClearBit(from);
            reader.accept(range.getStart() + from, Math.min(to, span) - from);
            from = present.nextSetBit(to);
        }
    }

    private static long length(long start, long end) throws IOException {
        if (end < start) {
            throw noValidForm();
        }
        return Math.subtractExact(end, start);
    }

    private static IOException noValidForm() {
        return new IOException("a segment has no valid form");
    }

    private static LongStream values(RowIdProto.Values values) {
        return switch (values.getWidthCase()) {
            case TWO_BYTES -> unpack(values.getTwoBytes(), Short.BYTES);
            case FOUR_BYTES -> unpack(values.getFourBytes(), Integer.BYTES);
            case EIGHT_BYTES -> unpack(values.getEightBytes(), Long.BYTES);
            case WIDTH_NOT_SET -> LongStream.empty();
        };
    }

    private static LongStream unpack(RowIdProto.Offsets packed, int width) {
        ByteBuffer bytes = packed.getData().asReadOnlyByteBuffer().slice().order(ByteOrder.LITTLE_ENDIAN);
        return IntStream.range(0, bytes.remaining() / width)
                .mapToLong(i -> packed.getBase()
                        + switch (width) {
                            case Short.BYTES -> Short.toUnsignedLong(bytes.getShort(i * width));
                            case Integer.BYTES -> Integer.toUnsignedLong(bytes.getInt(i * width));
                            default -> bytes.getLong(i * width);
                        });
    }

    static OpaqueBytes encodeRange(long start, long end) {
        return OpaqueBytes.wrap(framed(range(start, end)));
    }

    static OpaqueBytes encode(long[] ids) {
        BitSet breaks = SegmentCuts.breaksInOrder(ids);
        int[] ends = SegmentCuts.of(ids, breaks);
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        int start = 0;
        for (int end : ends) {
            // Messages that follow one another read as one, with all their segments.
            out.writeBytes(framed(smallest(ids, start, end, breaks)));
            start = end;
        }
        // The cuts rest on estimates, and one segment is what Lance would write.
        byte[] uncut = ends.length > 1 ? framed(smallest(ids, 0, ids.length, breaks)) : null;
        return OpaqueBytes.wrap(uncut != null && uncut.length <= out.size() ? uncut : out.toByteArray());
    }

    private static byte[] framed(RowIdProto.Segment segment) {
        return RowIdProto.IdSequence.newBuilder().addSegments(segment).build().toByteArray();
    }

    static RowIdProto.Segment range(long start, long end) {
        return RowIdProto.Segment.newBuilder()
                .setRange(RowIdProto.Range.newBuilder().setStart(start).setEnd(end))
                .build();
    }

    private static RowIdProto.Segment smallest(long[] ids, int from, int to, BitSet breaksInOrder) {
        if (IntStream.range(from + 1, to).anyMatch(breaksInOrder::get)) {
            return RowIdProto.Segment.newBuilder()
                    .setUnsorted(pack(ids, from, to))
                    .build();
        }
        long start = ids[from];
        long end = ids[to - 1] + 1;
        long holes = end - start - (to - from);
        if (holes == 0) {
            return range(start, end);
        }
        RowIdProto.Segment best =
                RowIdProto.Segment.newBuilder().setSorted(pack(ids, from, to)).build();
        // A form is built only if its payload alone is smaller than the best so far.
        if (holes > 0 && (end - start) / Byte.SIZE < best.getSerializedSize()) {
            best = smaller(best, withBitmap(ids, from, to));
        }
        if (holes > 0 && holes < best.getSerializedSize() / Short.BYTES) {
            best = smaller(best, withHoles(ids, from, to, (int) holes));
        }
        return best;
    }

    private static RowIdProto.Segment smaller(RowIdProto.Segment one, RowIdProto.Segment other) {
        return other.getSerializedSize() < one.getSerializedSize() ? other : one;
    }

    private static RowIdProto.Segment withBitmap(long[] ids, int from, int to) {
        long start = ids[from];
        byte[] present = new byte[(int) ((ids[to - 1] - start) / Byte.SIZE + 1)];
        for (int i = from; i < to; i++) {
            present[(int) ((ids[i] - start) / Byte.SIZE)] |= (byte) (1 << ((ids[i] - start) % Byte.SIZE));
        }
        return RowIdProto.Segment.newBuilder()
                .setWithBitmap(RowIdProto.RangeWithBitmap.newBuilder()
                        .setStart(start)
                        .setEnd(ids[to - 1] + 1)
                        .setBitmap(UnsafeByteOperations.unsafeWrap(present)))
                .build();
    }

    private static RowIdProto.Segment withHoles(long[] ids, int from, int to, int count) {
        long[] holes = new long[count];
        int next = 0;
        for (int i = from + 1; i < to; i++) {
            for (long hole = ids[i - 1] + 1; hole < ids[i]; hole++) {
                holes[next++] = hole;
            }
        }
        return RowIdProto.Segment.newBuilder()
                .setWithHoles(RowIdProto.RangeWithHoles.newBuilder()
                        .setStart(ids[from])
                        .setEnd(ids[to - 1] + 1)
                        .setHoles(pack(holes, 0, count)))
                .build();
    }

    private static RowIdProto.Values pack(long[] values, int from, int to) {
        LongSummaryStatistics bounds = Arrays.stream(values, from, to).summaryStatistics();
        int width = SegmentCuts.widthOf(bounds.getMax() - bounds.getMin());
        // A base of 0 takes no bytes, and the widest form has none.
        long base = width == Long.BYTES || (bounds.getMin() >= 0 && SegmentCuts.widthOf(bounds.getMax()) == width)
                ? 0
                : bounds.getMin();
        ByteBuffer bytes = ByteBuffer.allocate(width * (to - from)).order(ByteOrder.LITTLE_ENDIAN);
        for (int i = from; i < to; i++) {
            switch (width) {
                case Short.BYTES -> bytes.putShort((short) (values[i] - base));
                case Integer.BYTES -> bytes.putInt((int) (values[i] - base));
                default -> bytes.putLong(values[i]);
            }
        }
        ByteString data = UnsafeByteOperations.unsafeWrap(bytes.array());
        RowIdProto.Offsets.Builder offsets =
                RowIdProto.Offsets.newBuilder().setBase(base).setData(data);
        RowIdProto.Values.Builder packed = RowIdProto.Values.newBuilder();
        return switch (width) {
            case Short.BYTES -> packed.setTwoBytes(offsets).build();
            case Integer.BYTES -> packed.setFourBytes(offsets).build();
            default -> packed.setEightBytes(offsets).build();
        };
    }
}
