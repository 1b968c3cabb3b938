package io.flinklance.internal.table.maintenance.compact;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.table.maintenance.compact.CompactionPlanner.PlannedMerge;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class CompactorTest {
    @Test
    void aCommitHoldsManySmallRewritesOrOneLargeOne() {
        assertThat(commitSizes(LongStream.generate(() -> 1).limit(40))).containsExactly(32, 8);
        assertThat(commitSizes(LongStream.of(1024, 1024, 100, 100, 100))).containsExactly(1, 1, 2, 1);
    }

    private static List<Integer> commitSizes(LongStream mebibytes) {
        List<PlannedMerge> merges = mebibytes
                .mapToObj(size -> new PlannedMerge(List.of(), size << 20))
                .toList();
        return Compactor.byCommit(merges).stream().map(List::size).toList();
    }
}
