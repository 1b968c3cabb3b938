package io.flinklance.common.internal.read;

/** Shows a column that has no values, as it is of the null type or is not stored. */
final class NullView extends ColumnView {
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
