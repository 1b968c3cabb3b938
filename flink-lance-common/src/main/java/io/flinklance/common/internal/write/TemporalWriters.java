package io.flinklance.common.internal.write;

import io.flinklance.common.internal.types.TypeParts;
import io.flinklance.internal.schema.LanceType;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** These writers convert between units of time. They are arithmetic alone, so no time zone can affect them. */
final class TemporalWriters {
    private static final long SECONDS_PER_DAY = 86_400;

    private TemporalWriters() {}

    /** Rounds down to the unit. Throws ArithmeticException past 64 bits. */
    private static long count(long millis, int nanosOfMilli, TimeUnit unit) {
        if (unit == TimeUnit.MILLISECOND) {
            return millis;
        }
        if (unit == TimeUnit.SECOND) {
            return Math.floorDiv(millis, 1000);
        }
        long perMilli = unit == TimeUnit.MICROSECOND ? 1_000 : 1_000_000;
        long rest = unit == TimeUnit.MICROSECOND ? nanosOfMilli / 1_000 : nanosOfMilli;
        // Counting back from the next millisecond keeps the earliest instants from overflowing on the way.
        return millis < 0
                ? Math.addExact(Math.multiplyExact(millis + 1, perMilli), rest - perMilli)
                : Math.addExact(Math.multiplyExact(millis, perMilli), rest);
    }

    static final class DateWriter extends FixedWidthWriter {
        DateWriter(WriteTarget target, ArrowType.Date stored) {
            super(target, stored.getUnit() == DateUnit.DAY ? 4 : 8);
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            put(index, row.getInt(position) * (width == 4 ? 1 : SECONDS_PER_DAY * 1000));
        }
    }

    static final class TimeWriter extends FixedWidthWriter {
        private final ArrowType.Time stored;
        private final long perDay;

        TimeWriter(WriteTarget target, ArrowType.Time stored) {
            super(target, stored.getBitWidth() / 8);
            this.stored = stored;
            this.perDay = SECONDS_PER_DAY * TypeParts.perSecond(stored.getUnit());
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            long value = integerAt(row, position);
            long count = input == LogicalTypeRoot.BIGINT ? value : count(value, 0, stored.getUnit());
            if (count < 0 || count >= perDay) {
                throw rejected("is " + LanceType.of(stored) + ", and " + count + " is not a time of day.");
            }
            put(index, count);
        }
    }

    static final class DurationWriter extends FixedWidthWriter {
        private final ArrowType.Duration stored;

        DurationWriter(WriteTarget target, ArrowType.Duration stored) {
            super(target, 8);
            this.stored = stored;
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            long value = row.getLong(position);
            put(index, input == LogicalTypeRoot.BIGINT ? value : fromMillis(value));
        }

        private long fromMillis(long millis) {
            long perMilli = TypeParts.perSecond(stored.getUnit()) / 1000;
            boolean fits = perMilli == 0
                    ? millis % 1000 == 0
                    : millis <= Long.MAX_VALUE / perMilli && millis >= Long.MIN_VALUE / perMilli;
            if (!fits) {
                throw rejected("is " + LanceType.of(stored) + ", which cannot hold " + millis + " ms.");
            }
            return count(millis, 0, stored.getUnit());
        }
    }

    static final class TimestampWriter extends FixedWidthWriter {
        private final TimeUnit unit;
        private final int precision;

        TimestampWriter(WriteTarget target, ArrowType.Timestamp stored) {
            super(target, 8);
            this.unit = stored.getUnit();
            this.precision = input == LogicalTypeRoot.NULL ? 0 : LogicalTypeChecks.getPrecision(target.input());
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            TimestampData value = row.getTimestamp(position, precision);
            try {
                put(index, count(value.getMillisecond(), value.getNanoOfMillisecond(), unit));
            } catch (ArithmeticException overflow) {
                throw rejected("cannot hold " + value.toInstant()
                        + (unit == TimeUnit.NANOSECOND
                                ? ": nanoseconds reach from the year 1677 to 2262. Use a column of precision 6."
                                : " in microseconds. Use a column of precision 3."));
            }
        }
    }
}
