package io.flinklance.benchmarks.wide;

import io.flinklance.benchmarks.support.SizeTable;
import io.flinklance.benchmarks.support.Stats;
import io.flinklance.benchmarks.support.Target;
import java.util.List;
import java.util.function.DoubleFunction;

/** The rows of the table that shows how a grouped table's costs go with its size. */
@SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
enum Figure {
    APPEND_BYTES("Metadata written per append, folds included", Stats::bytes, fewBytes()),
    APPEND_BYTES_WITH_DELETIONS("The same with a deletion file for each fragment", Stats::bytes, fewBytes()),
    APPEND_BYTES_WITH_ROW_IDS("The same with stable row ids", Stats::bytes, fewBytes()),
    APPEND_BYTES_WITH_MANY_COLUMNS("The same with 10,000 columns", Stats::bytes, fewBytes()),
    READ_AFTER_APPEND("A reader's most bytes after an append", Stats::bytes, fewBytes()),
    READ_AFTER_FOLD("After a fold", Stats::bytes, fewBytes()),
    READ_WITH_DELETIONS("After either, with deletion files", Stats::bytes, fewBytes()),
    READ_WITH_ROW_IDS("After either, with stable row ids", Stats::bytes, fewBytes()),
    READ_WITH_MANY_COLUMNS("After either, with 10,000 columns", Stats::bytes, fewBytes()),
    READ_AFTER_NULL_COLUMN("After a new all-null column", Stats::bytes, fewBytes()),
    READ_AFTER_COLUMN("After a new column with values", Stats::bytes, fewBytes()),
    READ_AFTER_FILL_IN_GROUP("After a fill of another column in its group", Stats::bytes, fewBytes()),
    READ_AFTER_FILL_ELSEWHERE("After a fill in another group", Stats::bytes, fewBytes()),
    COMMIT_SECONDS("Append: commit, mean with folds", Stats::seconds, Target.AT_MOST_TWICE),
    POLL_SECONDS("Poll and plan per version, mean", Stats::seconds, Target.AT_MOST_TWICE),
    COLUMN_BYTES("Column with values: metadata per fragment", Stats::bytes, Target.atMost(15, Stats::bytes)),
    COLUMN_SECONDS("Column with values: data and commit", Stats::seconds, Target.NONE),
    FILL_FEW("Filling 2 scattered cells: all bytes written", Stats::bytes, ofFill(2)),
    FILL_MORE("Filling 200", Stats::bytes, ofFill(200)),
    FILL_MANY("Filling 20,000", Stats::bytes, ofFill(20_000)),
    FILL_ALL("Filling all 1,200,000 cells of those fragments", Stats::bytes, Target.NONE),
    FILL_SECONDS("Filling 200 cells: data and commit", Stats::seconds, Target.NONE),
    FILL_VISIBLE(
            "Filled cells visible after their commit",
            share -> Math.round(Math.floor(share * 100)) + "%",
            Target.atLeast(1, share -> "100%")),
    FIRST_TASK_SECONDS("Full scan: cold open to the first tasks", Stats::seconds, Target.NONE),
    SCAN_PLAN_SECONDS("Full scan: planning all", Stats::seconds, Target.NONE),
    EXPIRY_SECONDS("Expiring all versions but the newest", Stats::seconds, Target.NONE),
    VERIFY_SECONDS("Verifying one column of every fragment", Stats::seconds, Target.NONE);

    private final String label;
    private final DoubleFunction<String> format;
    private final Target target;

    Figure(String label, DoubleFunction<String> format, Target target) {
        this.label = label;
        this.format = format;
        this.target = target;
    }

    private static Target fewBytes() {
        return Target.atMost(64_000, Stats::bytes);
    }

    /** Bytes are in proportion to the cells if a commit and 32 bytes for each cell cover them. */
    private static Target ofFill(int cells) {
        return Target.atMost(64_000 + 32.0 * cells, Stats::bytes);
    }

    boolean isMetBy(double value) {
        return target.isMet().test(List.of(value));
    }

    void addTo(SizeTable table, List<Double> bySize) {
        table.row(label, bySize, format, target);
    }
}
