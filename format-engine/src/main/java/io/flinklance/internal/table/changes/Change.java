package io.flinklance.internal.table.changes;

import io.flinklance.internal.connector.model.ChangeCommit;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * One piece of what a version changed. Applying a version's pieces in the order planned never shows a key twice, since
 * every retraction comes before the row that replaces it.
 */
public sealed interface Change {
    ChangeCommit commit();

    /** Lists every range that is read. The last has the columns of the output. */
    List<RowRange> ranges();

    Change withRanges(UnaryOperator<RowRange> change);

    /** Names the columns by which rows are matched. */
    default List<String> key() {
        return List.of();
    }

    default long estimatedBytes() {
        return ranges().stream()
                .mapToLong(range -> range.maxRows() * range.view().bytesPerRow())
                .sum();
    }

    /**
     * These rows were inserted, or else deleted.
     *
     * @param minRowId rows with a lower stable row id are passed over
     */
    record Rows(ChangeCommit commit, boolean inserted, RowRange range, long minRowId) implements Change {
        @Override
        public List<RowRange> ranges() {
            return List.of(range);
        }

        @Override
        public Change withRanges(UnaryOperator<RowRange> change) {
            return new Rows(commit, inserted, change.apply(range), minRowId);
        }
    }

    /**
     * The columns of these rows got new files. Rows whose values differ are updates, but a row whose key differs is a
     * deletion and an insertion.
     *
     * @param oldKeysOnly this piece is just those deletions, which go first because another row may take the key
     */
    record Rewritten(ChangeCommit commit, RowRange before, RowRange after, List<String> key, boolean oldKeysOnly)
            implements Change {
        @Override
        public List<RowRange> ranges() {
            return List.of(before, after);
        }

        @Override
        public Change withRanges(UnaryOperator<RowRange> change) {
            return new Rewritten(commit, change.apply(before), change.apply(after), key, oldKeysOnly);
        }
    }

    /** Rows were removed and added. Two with the same key, or without a key the same stable row id, are one row. */
    record Moved(ChangeCommit commit, List<RowRange> removed, List<RowRange> added, List<String> key)
            implements Change {
        @Override
        public List<RowRange> ranges() {
            return Stream.concat(removed.stream(), added.stream()).toList();
        }

        @Override
        public Change withRanges(UnaryOperator<RowRange> change) {
            return new Moved(
                    commit,
                    removed.stream().map(change).toList(),
                    added.stream().map(change).toList(),
                    key);
        }
    }
}
