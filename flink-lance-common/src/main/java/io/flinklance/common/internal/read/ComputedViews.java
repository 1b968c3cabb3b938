package io.flinklance.common.internal.read;

import java.util.function.IntToLongFunction;

/** These views show columns that have no vector behind them. */
final class ComputedViews {
    private ComputedViews() {}

    static final class NullView extends ColumnView {
        NullView(String path, boolean required) {
            super(path, required);
        }

        @Override
        public boolean isNullAt(int row) {
            return true;
        }

        @Override
        boolean hasNulls() {
            return true;
        }

        @Override
        Object value(int row) {
            throw unreadable("is null in this row.");
        }
    }

    static final class ConstantView extends ColumnView {
        private final Object value;

        ConstantView(Object value) {
            super("", false);
            this.value = value;
        }

        @Override
        Object value(int row) {
            return value;
        }
    }

    static final class LongView extends ColumnView {
        private final IntToLongFunction valueOfRow;

        LongView(IntToLongFunction valueOfRow) {
            super("", false);
            this.valueOfRow = valueOfRow;
        }

        @Override
        public long getLong(int row) {
            return valueOfRow.applyAsLong(row);
        }

        @Override
        Object value(int row) {
            return getLong(row);
        }
    }
}
