package io.flinklance.common.internal.read;

import io.flinklance.common.internal.types.TypeParts;
import java.util.Locale;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** These views convert between units of time. They are arithmetic alone, so no time zone can affect them. */
final class TemporalViews {
    private static final long MILLIS_PER_DAY = 86_400_000;

    private TemporalViews() {}

    static ColumnView millisOrCount(ColumnView.ViewInput source, TimeUnit unit) {
        return unit == TimeUnit.MILLISECOND || source.type().is(LogicalTypeRoot.BIGINT)
                ? new NumberViews.IntegerView(source, true)
                : new MillisView(source, unit);
    }

    private static long secondsToMillis(long seconds, ColumnView column) {
        if (seconds > Long.MAX_VALUE / 1000 || seconds < Long.MIN_VALUE / 1000) {
            throw column.unreadable("holds " + seconds + " seconds, which is more than Flink's time types can hold.");
        }
        return seconds * 1000;
    }

    /** Arrow defines a date in milliseconds as a whole day; any rest is no part of the date. */
    static final class DayView extends NumberViews.IntegerView {
        DayView(ViewInput source) {
            super(source, true);
        }

        @Override
        public long getLong(int row) {
            long days = Math.floorDiv(super.getLong(row), MILLIS_PER_DAY);
            if (days != (int) days) {
                throw unreadable("holds day " + days + ", which is beyond Flink's DATE.");
            }
            return days;
        }
    }

    static final class MillisView extends NumberViews.IntegerView {
        private final TimeUnit unit;
        private final long perMilli;

        MillisView(ViewInput source, TimeUnit unit) {
            super(source, true);
            this.unit = unit;
            this.perMilli = TypeParts.perSecond(unit) / 1000;
        }

        @Override
        public long getLong(int row) {
            long count = super.getLong(row);
            if (unit == TimeUnit.SECOND) {
                return secondsToMillis(count, this);
            }
            if (count % perMilli != 0) {
                throw unreadable("holds " + count + " " + unit.name().toLowerCase(Locale.ROOT)
                        + "s, and Flink's TIME and INTERVAL stop at milliseconds. Declare it as BIGINT.");
            }
            return count / perMilli;
        }
    }

    static final class TimestampView extends ColumnView {
        private final MemorySegment data;
        private final TimeUnit unit;

        TimestampView(ViewInput source, TimeUnit unit) {
            super(source);
            this.data = borrow(source.vector().getDataBuffer());
            this.unit = unit;
        }

        @Override
        Object value(int row) {
            long count = data.getLong(row << 3);
            long millis = count;
            int nanos = 0;
            if (unit == TimeUnit.MICROSECOND) {
                millis = Math.floorDiv(count, 1_000);
                nanos = Math.floorMod(count, 1_000) * 1_000;
            } else if (unit == TimeUnit.NANOSECOND) {
                millis = Math.floorDiv(count, 1_000_000);
                nanos = Math.floorMod(count, 1_000_000);
            } else if (unit == TimeUnit.SECOND) {
                millis = secondsToMillis(count, this);
            }
            return TimestampData.fromEpochMillis(millis, nanos);
        }
    }
}
