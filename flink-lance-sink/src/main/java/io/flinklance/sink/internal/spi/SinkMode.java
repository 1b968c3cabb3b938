package io.flinklance.sink.internal.spi;

import io.flinklance.internal.connector.CommitReport;
import io.flinklance.internal.connector.WriteCommitter;
import io.flinklance.internal.connector.WriteResult;
import java.io.Serializable;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.metrics.MetricGroup;

/**
 * What differs between append, upsert and fill. The topology, the sink's identity, its markers,
 * retries and metrics are the same for all of them.
 *
 * @param <P> a part: what a writer tells the committer
 */
public interface SinkMode<P extends WriteResult> extends Serializable {
    /** A mode has a router if it matters which writer gets a row. */
    default Optional<Router> router() {
        return Optional.empty();
    }

    ModeWriter<P> createWriter(WriterContext context);

    /** Parts are kept in checkpoints, so every version ever written must stay readable. */
    PartSerializer<P> partSerializer();

    WriteCommitter<P> createCommitter(CommitterContext context);

    /** Registers the metrics that only this mode has, and returns what updates them after a commit. */
    default Consumer<CommitReport.RowCounts> registerMetrics(MetricGroup group) {
        return counts -> {};
    }

    /**
     * The sink calls this at the start of a job without checkpoints, whose earlier stages may have ended long before.
     */
    default void startsLate(CommitterContext context) {}
}
