package io.flinklance.internal.table.manifest;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.flinklance.CorruptDataException;
import io.flinklance.internal.proto.RowIdProto;
import io.flinklance.internal.schema.OpaqueBytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Reads and writes the sequences of stable row ids and row versions, one value per physical row. */
public final class RowIdCodec {
    /** Beyond this, a bitmap over a run's span takes more room than its values. */
    private static final int MAX_SPAN_PER_VALUE = 48;

    private static final int MIN_MEAN_RUN = 16;

    private RowIdCodec() {}

    public static long[] rowIds(Fragment fragment) {
        try {
            List<RowIdProto.Segment> segments = RowIdProto.IdSequence.parseFrom(
                            fragment.lineage().rowIds().asBuffer())
                    .getSegmentsList();
            requireLength(fragment, segments);
            return segments.stream().flatMapToLong(RowIdCodec::values).toArray();
        } catch (IOException | ArithmeticException e) {
            throw damaged(fragment, e);
        }
    }

    public static long[] createdAt(Fragment fragment) {
        return versions(fragment, fragment.lineage().createdAt());
    }

    public static long[] updatedAt(Fragment fragment) {
        return versions(fragment, fragment.lineage().updatedAt());
    }

    /** Returns the lineage of rows that are new in {@code version}. */
    public static RowLineage fresh(long firstRowId, long rows, long version) {
        OpaqueBytes versions = bytesOf(RowIdProto.VersionSequence.newBuilder().addRuns(run(0, rows, version)));
        OpaqueBytes ids = bytesOf(RowIdProto.IdSequence.newBuilder().addSegments(range(firstRowId, firstRowId + rows)));
        return new RowLineage(ids, versions, versions);
    }

    /** Returns the lineage of rows that keep their identity in a new fragment. */
    public static RowLineage of(long[] rowIds, long[] createdAt, long[] updatedAt) {
        return new RowLineage(encodeIds(rowIds), encodeVersions(createdAt), encodeVersions(updatedAt));
    }

    /** Stamps the given offsets, or all rows, as updated in {@code version}. */
    public static RowLineage updated(Fragment fragment, @Nullable RoaringBitmap offsets, long version) {
        RowLineage lineage = fragment.lineage();
        if (offsets == null) {
            return lineage.withUpdatedAt(
                    fresh(0, fragment.physicalRows(), version).updatedAt());
        }
        long[] versions = updatedAt(fragment);
        offsets.stream().forEach(offset -> versions[offset] = version);
        return lineage.withUpdatedAt(encodeVersions(versions));
    }

    private static long[] versions(Fragment fragment, OpaqueBytes encoded) {
        if (encoded.isEmpty()) {
            return LongStream.generate(() -> 1).limit(fragment.physicalRows()).toArray();
        }
        try {
            List<RowIdProto.VersionRun> runs =
                    RowIdProto.VersionSequence.parseFrom(encoded.asBuffer()).getRunsList();
            requireLength(
                    fragment, runs.stream().map(RowIdProto.VersionRun::getSpan).toList());
            long[] versions = new long[Math.toIntExact(fragment.physicalRows())];
            int at = 0;
            for (RowIdProto.VersionRun run : runs) {
                // A span's values repeat after compaction; only its length means anything.
                int end = at + (int) length(run.getSpan());
                Arrays.fill(versions, at, end, run.getVersion());
                at = end;
            }
            return versions;
        } catch (IOException | ArithmeticException e) {
            throw damaged(fragment, e);
        }
    }

    private static void requireLength(Fragment fragment, List<RowIdProto.Segment> segments) throws IOException {
        long total = 0;
        for (RowIdProto.Segment segment : segments) {
            total = Math.addExact(total, length(segment));
        }
        if (total != fragment.physicalRows()) {
            throw new IOException("they cover " + total + " of " + fragment.physicalRows() + " rows");
        }
    }

    private static long length(RowIdProto.Segment segment) throws IOException {
        long length = switch (segment.getFormCase()) {
            case RANGE -> span(segment.getRange().getStart(), segment.getRange().getEnd());
            case WITH_HOLES -> {
                RowIdProto.RangeWithHoles range = segment.getWithHoles();
                long holes = values(range.getHoles())
                        .filter(hole -> hole >= range.getStart() && hole < range.getEnd())
                        .distinct()
                        .count();
                yield span(range.getStart(), range.getEnd()) - holes;
            }
            case WITH_BITMAP, SORTED, UNSORTED -> values(segment).count();
            case FORM_NOT_SET -> -1;
        };
        if (length < 0) {
            throw new IOException("a segment has no valid form");
        }
        return length;
    }

    private static long span(long start, long end) {
        return Math.subtractExact(end, start);
    }

    private static LongStream values(RowIdProto.Segment segment) {
        return switch (segment.getFormCase()) {
            case RANGE ->
                LongStream.range(
                        segment.getRange().getStart(), segment.getRange().getEnd());
            case WITH_HOLES -> {
                RowIdProto.RangeWithHoles range = segment.getWithHoles();
                long[] holes = values(range.getHoles()).sorted().toArray();
                yield LongStream.range(range.getStart(), range.getEnd())
                        .filter(id -> Arrays.binarySearch(holes, id) < 0);
            }
            case WITH_BITMAP -> {
                RowIdProto.RangeWithBitmap range = segment.getWithBitmap();
                yield BitSet.valueOf(range.getBitmap().asReadOnlyByteBuffer()).stream()
                        .mapToLong(bit -> range.getStart() + bit)
                        .filter(id -> id < range.getEnd());
            }
            case SORTED -> values(segment.getSorted());
            case UNSORTED -> values(segment.getUnsorted());
            case FORM_NOT_SET -> LongStream.empty();
        };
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

    private static OpaqueBytes encodeIds(long[] ids) {
        int[] runEnds = IntStream.rangeClosed(1, ids.length)
                .filter(i -> i == ids.length || ids[i] <= ids[i - 1] || ids[i] - ids[i - 1] > 8 * MAX_SPAN_PER_VALUE)
                .toArray();
        RowIdProto.IdSequence.Builder sequence = RowIdProto.IdSequence.newBuilder();
        if (runEnds.length > 1 + ids.length / MIN_MEAN_RUN) {
            return bytesOf(
                    sequence.addSegments(RowIdProto.Segment.newBuilder().setUnsorted(plain(ids, 0, ids.length))));
        }
        int start = 0;
        for (int end : runEnds) {
            sequence.addSegments(rising(ids, start, end));
            start = end;
        }
        return bytesOf(sequence);
    }

    private static RowIdProto.Segment rising(long[] ids, int from, int to) {
        long first = ids[from];
        long span = ids[to - 1] + 1 - first;
        if (span == to - from) {
            return range(first, first + span);
        }
        if (span > (long) MAX_SPAN_PER_VALUE * (to - from)) {
            return RowIdProto.Segment.newBuilder()
                    .setSorted(plain(ids, from, to))
                    .build();
        }
        BitSet present = new BitSet();
        Arrays.stream(ids, from, to).forEach(id -> present.set(Math.toIntExact(id - first)));
        return RowIdProto.Segment.newBuilder()
                .setWithBitmap(RowIdProto.RangeWithBitmap.newBuilder()
                        .setStart(first)
                        .setEnd(first + span)
                        .setBitmap(ByteString.copyFrom(present.toByteArray())))
                .build();
    }

    private static RowIdProto.Values plain(long[] ids, int from, int to) {
        ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES * (to - from)).order(ByteOrder.LITTLE_ENDIAN);
        bytes.asLongBuffer().put(ids, from, to - from);
        return RowIdProto.Values.newBuilder()
                .setEightBytes(RowIdProto.Offsets.newBuilder().setData(ByteString.copyFrom(bytes)))
                .build();
    }

    private static OpaqueBytes encodeVersions(long[] versions) {
        RowIdProto.VersionSequence.Builder sequence = RowIdProto.VersionSequence.newBuilder();
        int start = 0;
        for (int i = 1; i <= versions.length; i++) {
            if (i == versions.length || versions[i] != versions[start]) {
                sequence.addRuns(run(start, i, versions[start]));
                start = i;
            }
        }
        return bytesOf(sequence);
    }

    private static RowIdProto.VersionRun run(long start, long end, long version) {
        return RowIdProto.VersionRun.newBuilder()
                .setSpan(range(start, end))
                .setVersion(version)
                .build();
    }

    private static RowIdProto.Segment range(long start, long end) {
        return RowIdProto.Segment.newBuilder()
                .setRange(RowIdProto.Range.newBuilder().setStart(start).setEnd(end))
                .build();
    }

    private static OpaqueBytes bytesOf(Message.Builder message) {
        return OpaqueBytes.wrap(message.build().toByteArray());
    }

    private static CorruptDataException damaged(Fragment fragment, Exception cause) {
        return new CorruptDataException(
                "The manifest's row ids or row versions of fragment " + fragment.id() + " are damaged: "
                        + cause.getMessage(),
                cause);
    }
}
