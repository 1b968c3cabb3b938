package io.flinklance.internal.expr;

import io.flinklance.SchemaMismatchException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.NullVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * A condition on the top-level columns of a row. It selects the rows for which SQL finds it true, and not those for
 * which it is false or unknown. There is no NOT: a caller moves it down to the comparisons, where a null fails either way.
 *
 * <p>A predicate is serializable so that it can travel with a job. It is never stored.
 */
public sealed interface RowPredicate extends Serializable {
    RowPredicate ALWAYS = new And(List.of());

    /** Names the columns that this tests, with repeats. */
    Stream<String> columns();

    /**
     * Returns those of the given rising rows that pass, and leaves the array as it is. A column that the batch
     * lacks rules out no row.
     *
     * @throws SchemaMismatchException if a column cannot be compared with its literal
     */
    int[] select(VectorSchemaRoot batch, int[] rows);

    record And(List<RowPredicate> parts) implements RowPredicate {
        @Override
        public Stream<String> columns() {
            return parts.stream().flatMap(RowPredicate::columns);
        }

        @Override
        public int[] select(VectorSchemaRoot batch, int[] rows) {
            int[] left = rows;
            for (RowPredicate part : parts) {
                left = part.select(batch, left);
            }
            return left;
        }
    }

    record Or(List<RowPredicate> parts) implements RowPredicate {
        @Override
        public Stream<String> columns() {
            return parts.stream().flatMap(RowPredicate::columns);
        }

        @Override
        public int[] select(VectorSchemaRoot batch, int[] rows) {
            byte[] passed = new byte[batch.getRowCount()];
            for (RowPredicate part : parts) {
                for (int row : part.select(batch, rows)) {
                    passed[row] = 1;
                }
            }
            int[] kept = new int[rows.length];
            int count = 0;
            for (int row : rows) {
                kept[count] = row;
                count += passed[row];
            }
            return Arrays.copyOf(kept, count);
        }
    }

    /** IS NULL, or IS NOT NULL if {@code expected} is false. */
    record IsNull(String column, boolean expected) implements RowPredicate {
        @Override
        public Stream<String> columns() {
            return Stream.of(column);
        }

        @Override
        public int[] select(VectorSchemaRoot batch, int[] rows) {
            FieldVector vector = batch.getVector(column);
            return vector == null ? rows : VectorComparisons.byNullness(vector, rows, expected);
        }
    }

    /**
     * Compares a column with a literal, exactly. Text is ordered by its UTF-8 bytes. Floats are ordered as by
     * {@link Double#compare}, so -0.0 is less than 0.0, and NaN is greatest and equals itself.
     *
     * @param literal a Boolean, Long, Double, BigDecimal, String, LocalDate or Instant. A timestamp without a time zone
     *     counts as UTC, and a time or a duration as its number of units.
     */
    record ColumnComparison(String column, Relation relation, Serializable literal) implements RowPredicate {
        @Override
        public Stream<String> columns() {
            return Stream.of(column);
        }

        @Override
        public int[] select(VectorSchemaRoot batch, int[] rows) {
            FieldVector vector = batch.getVector(column);
            if (vector == null) {
                return rows;
            }
            // Nulls are removed last, when fewer rows are left.
            int[] passing =
                    vector instanceof NullVector ? rows : VectorComparisons.compare(vector, rows, relation, literal);
            return VectorComparisons.byNullness(vector, passing, false);
        }
    }

    /** Which orders of a value against the literal pass. */
    record Relation(boolean less, boolean equal, boolean greater) implements Serializable {
        public static final Relation EQUAL = new Relation(false, true, false);
        public static final Relation LESS = new Relation(true, false, false);
        public static final Relation GREATER = new Relation(false, false, true);

        public Relation negated() {
            return new Relation(!less, !equal, !greater);
        }

        /** Returns the relation that holds when the operands change sides. */
        public Relation mirrored() {
            return new Relation(/* less= */ greater, equal, /* greater= */ less);
        }

        boolean holds(int order) {
            return order < 0 ? less : order == 0 ? equal : greater;
        }
    }
}
