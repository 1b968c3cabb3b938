package io.flinklance.testing;

import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** What a full changelog of the columns id and c1 gives for {@link FrozenSample#POSITIONS_1}, as {@code +I[1, 1001]}. */
public final class FrozenChanges {
    private FrozenChanges() {}

    /** Returns the rows of version 7, and then the later changes. */
    public static List<String> fromFullScan() {
        LongStream ids = ranges(10, 14, 20, 21, 22, 24, 40, 44, 50, 54, 60, 64, 1000, 2100, 80, 84);
        return Stream.concat(asWritten("+I", ids), fromVersion8().stream()).toList();
    }

    public static List<String> fromVersion8() {
        Stream<String> updates = ranges(50, 54, 1000, 2100, 80, 84)
                .boxed()
                .flatMap(id -> Stream.of("-U" + List.of(id, id + 1000), "+U" + List.of(id, -id)));
        return Stream.of(
                        asWritten("-D", ranges(23, 24, 40, 44, 60, 62)),
                        updates,
                        asWritten("+I", ranges(90, 94, 100, 104, 110, 114)))
                .flatMap(changes -> changes)
                .toList();
    }

    private static Stream<String> asWritten(String kind, LongStream ids) {
        return ids.mapToObj(id -> kind + List.of(id, id + 1000));
    }

    private static LongStream ranges(long... bounds) {
        return LongStream.range(0, bounds.length / 2)
                .flatMap(n -> LongStream.range(bounds[2 * (int) n], bounds[2 * (int) n + 1]));
    }
}
