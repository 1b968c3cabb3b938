package io.flinklance.internal.table.manifest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.CorruptDataException;
import io.flinklance.internal.proto.RowIdProto;
import io.flinklance.internal.table.manifest.RowIdCodec.KeptRows;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.roaringbitmap.RoaringBitmap;

/** The size of encoded row ids and row versions, and edits that leave them encoded. */
class RowIdFormsTest {
    private static final long FIRST = 5_000_000;
    private static final int ROWS = 10_000;

    static Stream<Arguments> shapes() {
        return Stream.of(
                Arguments.of("RANGE", 0, rows()),
                Arguments.of("WITH_HOLES", 2 * ROWS / 100, rows().map(i -> i + i / 100)),
                Arguments.of("WITH_BITMAP", 3 * ROWS / 8, rows().map(i -> 3 * i)),
                Arguments.of("SORTED", 2 * ROWS + 7 * 15, rows().map(i -> 50 * i)),
                Arguments.of("SORTED", 4 * ROWS, rows().map(i -> 100_000 * i)),
                Arguments.of("UNSORTED", 2 * ROWS, rows().map(i -> i * 7919 % 65_521)),
                Arguments.of("UNSORTED", 4 * ROWS, rows().map(i -> i * 7_919_003 % 1_000_000_007)),
                Arguments.of("UNSORTED", 8 * ROWS, rows().map(i -> (i * 7919 % 65_521) << 32)));
    }

    private static LongStream rows() {
        return LongStream.range(0, ROWS);
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void idsTakeTheirSmallestForm(String form, int payloadBytes, LongStream shape) throws IOException {
        long[] ids = shape.map(id -> FIRST + id).toArray();
        Fragment fragment = fragment(ids, new long[ids.length], new long[ids.length]);

        assertThat(forms(fragment)).containsOnly(form);
        assertThat(fragment.lineage().rowIds().size()).isLessThanOrEqualTo(payloadBytes + 32);
        assertThat(RowIdCodec.rowIds(fragment)).isEqualTo(ids);
    }

    @Test
    void eachPartOfASequenceTakesAFormOfItsOwn() throws IOException {
        long[] ids = Stream.of(
                        rows().map(i -> 2 * i),
                        rows().map(i -> FIRST + i * 7919 % 65_521),
                        rows().map(i -> 2 * FIRST + i),
                        rows().map(i -> 100_000 + i + i / 100))
                .flatMapToLong(part -> part)
                .toArray();

        assertThat(forms(fragment(ids, ids, ids))).containsExactly("WITH_BITMAP", "UNSORTED", "RANGE", "WITH_HOLES");
    }

    @Test
    void noSortedFormSpansAnIdThatComesEarlier() throws IOException {
        long[] ids = LongStream.concat(rows().map(i -> 2 * i), rows().map(i -> 2 * i + 1))
                .toArray();

        assertThat(forms(fragment(ids, ids, ids))).containsExactly("WITH_BITMAP", "UNSORTED");
    }

    @Test
    void aShortRunOfVersionsTakesTenBytesWhereverItLies() {
        long[] versions = LongStream.range(0, 100_000).map(i -> 1 + i % 100).toArray();

        assertThat(RowIdCodec.of(versions, versions, 1).createdAt().size()).isEqualTo(10 * versions.length);
    }

    /** No array could hold a value for each of these rows. */
    @Test
    void stampingTwoRowsCostsTwoRowsHoweverManyThereAre() {
        long rows = 4_000_000_000L;
        Fragment before = new Fragment(0, rows, List.of(), null, RowIdCodec.fresh(0, rows, 1));

        Fragment after = before.withLineage(RowIdCodec.updated(before, RoaringBitmap.bitmapOf(7, 1 << 31), 2));

        RowIdCodec.check(after);
        assertThat(after.lineage().sizeInBytes() - before.lineage().sizeInBytes())
                .isBetween(40L, 48L);
        assertThat(RowIdCodec.rowIds(after, new int[] {7, 1 << 30})).containsExactly(7, 1 << 30);
    }

    @Test
    void randomSequencesSurviveEveryEdit() {
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            List<KeptRows> sources = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                long[] ids = randomIds(random);
                long[] created = Arrays.stream(ids).map(id -> 1 + id / 5 % 3).toArray();
                long[] updated = Arrays.stream(ids).map(id -> 2 + id / 64 % 2).toArray();
                int[] some = random.ints(random.nextInt(ids.length), 0, ids.length)
                        .sorted()
                        .toArray();
                Fragment fragment = fragment(ids, created, updated);
                fragment = fragment.withLineage(RowIdCodec.updated(fragment, RoaringBitmap.bitmapOf(some), 3));
                Arrays.stream(some).forEach(offset -> updated[offset] = 3);

                assertThat(new long[][] {
                            RowIdCodec.rowIds(fragment),
                            RowIdCodec.createdAt(fragment),
                            RowIdCodec.updatedAt(fragment),
                            RowIdCodec.rowIds(fragment, some),
                            RowIdCodec.createdAt(fragment, some)
                        })
                        .as("seed %d", seed)
                        .isDeepEqualTo(new long[][] {
                            ids, created, updated, at(ids, Arrays.stream(some)), at(created, Arrays.stream(some))
                        });
                sources.add(new KeptRows(
                        fragment,
                        RoaringBitmap.bitmapOf(
                                random.ints(ids.length / 3, 0, ids.length).toArray())));
            }
            assertThat(RowIdCodec.joined(sources))
                    .as("seed %d", seed)
                    .isEqualTo(RowIdCodec.of(
                            kept(sources, RowIdCodec::rowIds),
                            kept(sources, RowIdCodec::createdAt),
                            kept(sources, RowIdCodec::updatedAt)));
        }
    }

    @Test
    void sequencesOfAnotherLengthAreRefusedByEveryReader() {
        for (long rows : new long[] {9, 11, 4_000_000_000L}) {
            Fragment fragment = new Fragment(3, rows, List.of(), null, RowIdCodec.fresh(0, 10, 1));
            List<Runnable> readers = List.of(
                    () -> RowIdCodec.check(fragment),
                    () -> RowIdCodec.rowIds(fragment),
                    () -> RowIdCodec.createdAt(fragment, new int[] {0}),
                    () -> RowIdCodec.updated(fragment, RoaringBitmap.bitmapOf(0), 2),
                    () -> RowIdCodec.joined(List.of(new KeptRows(fragment, new RoaringBitmap()))));
            readers.forEach(reader -> assertThatThrownBy(reader::run)
                    .isInstanceOf(CorruptDataException.class)
                    .hasMessageContainingAll("fragment 3", "cover 10 of " + rows));
        }
    }

    @Test
    void equalSequencesAreHeldOnce() throws IOException {
        long[] ids = rows().map(i -> 3 * i).toArray();
        Fragment written = fragment(ids, ids, ids);

        assertThat(FragmentCodec.encodeAsView(written).toByteArray()).isEqualTo(FragmentCodec.encode(written, true));
        Fragment read = new FragmentCodec().decode(FragmentCodec.encode(written, true));

        assertThat(read.lineage().rowIds()).isSameAs(written.lineage().rowIds());
        assertThat(read.lineage().createdAt()).isSameAs(written.lineage().createdAt());
    }

    private static long[] randomIds(Random random) {
        LongStream.Builder ids = LongStream.builder();
        for (int parts = 1 + random.nextInt(5); parts > 0; parts--) {
            long id = random.nextLong(1L << random.nextInt(1, 45));
            long step = 1L << (random.nextInt(36) / random.nextInt(1, 6));
            int kind = random.nextInt(3);
            for (int rows = 1 + random.nextInt(300); rows > 0; rows--) {
                id += kind == 0 ? 1 + random.nextLong(step) : kind == 1 ? 1 + random.nextInt(41) / 40 : 0;
                ids.add(kind == 2 ? id + random.nextLong(step) : id);
            }
        }
        return ids.build().toArray();
    }

    private static long[] kept(List<KeptRows> sources, Function<Fragment, long[]> values) {
        return sources.stream()
                .flatMapToLong(source -> Arrays.stream(at(
                        values.apply(source.fragment()),
                        RoaringBitmap.flip(
                                source.skipped(), 0L, source.fragment().physicalRows())
                                .stream())))
                .toArray();
    }

    private static long[] at(long[] values, IntStream offsets) {
        return offsets.mapToLong(offset -> values[offset]).toArray();
    }

    private static Fragment fragment(long[] ids, long[] created, long[] updated) {
        return new Fragment(0, ids.length, List.of(), null, RowIdCodec.of(ids, created, updated));
    }

    private static List<String> forms(Fragment fragment) throws IOException {
        return RowIdProto.IdSequence.parseFrom(fragment.lineage().rowIds().asBuffer()).getSegmentsList().stream()
                .map(segment -> segment.getFormCase().name())
                .toList();
    }
}
