package io.flinklance.sql.internal.retract;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Flink's SinkMaterializer ignores the retraction of a row that it has not seen. If it has seen no row of that key, the
 * row is one from before the job or its state's TTL, and must go. If it has seen others, one of them has taken the key
 * over, and ignoring is right.
 */
final class MaterializerGuard implements GuardedOperatorFactory.Guard {
    private static final long serialVersionUID = 1L;
    private static final Logger LOG = LoggerFactory.getLogger(MaterializerGuard.class);

    private final List<String> key;
    private final int[] values;
    private final boolean straightFromSource;
    private boolean warned;

    /** @param straightFromSource no join or aggregation comes before, so a row of nulls is none of their making */
    MaterializerGuard(RowType type, List<String> key, boolean straightFromSource) {
        this.key = List.copyOf(key);
        this.values = IntStream.range(0, type.getFieldCount())
                .filter(at -> !key.contains(type.getFieldNames().get(at)))
                .toArray();
        this.straightFromSource = straightFromSource;
    }

    @Override
    public void retract(StreamRecord<RowData> retraction, GuardedOperatorFactory.RunningOperator running)
            throws Exception {
        SeenRows seen = running.seen();
        if (seen.isEmpty()) {
            running.delete(retraction);
            return;
        }
        RowData row = retraction.getValue();
        boolean namesOnlyTheKey =
                row.getRowKind() == RowKind.DELETE && IntStream.of(values).allMatch(row::isNullAt);
        boolean needsMatch = straightFromSource && (namesOnlyTheKey || !warned);
        int before = needsMatch ? seen.count() : 0;
        running.operator().processElement(retraction);
        if (!needsMatch || seen.count() < before) {
            return;
        }
        if (namesOnlyTheKey) {
            seen.clear();
            running.delete(retraction);
        } else {
            warned = true;
            LOG.warn(
                    "A retraction equals none of the rows that this job has written for its key {}, so the row stays. If"
                            + " that key is unique in the input, declare it there as the PRIMARY KEY, or set"
                            + " 'table.exec.sink.upsert-materialize' to 'none'.",
                    key);
        }
    }
}
