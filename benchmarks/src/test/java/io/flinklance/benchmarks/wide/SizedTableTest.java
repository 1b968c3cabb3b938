package io.flinklance.benchmarks.wide;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.benchmarks.support.Arguments;
import org.junit.jupiter.api.Test;

class SizedTableTest {
    @Test
    void aSmallTableMeetsTheTargetsForBytes() throws InterruptedException {
        Arguments arguments = WideBenchmark.arguments(new String[] {"--columns", "80", "--rows-per-fragment", "16"});
        try (SizedTable table = new SizedTable(arguments, Variant.PLAIN, 1_500)) {
            SizedTable.Totals totals = new SizedTable.Totals();
            for (int i = 0; i < 300; i++) {
                table.append(totals);
            }
            table.note(totals);
            table.planFullScan();
            table.addNullColumn();
            table.addComputedColumn();
            table.fill();
            table.expire();
            table.verify();

            assertThat(table.figures())
                    .containsKeys(Figure.READ_AFTER_FOLD, Figure.FILL_VISIBLE, Figure.VERIFY_SECONDS);
            assertThat(table.figures()).allSatisfy((figure, value) -> {
                assertThat(value).as(figure.name()).isPositive();
                assertThat(figure.isMetBy(value)).as("%s is %s", figure, value).isTrue();
            });
        }
    }
}
