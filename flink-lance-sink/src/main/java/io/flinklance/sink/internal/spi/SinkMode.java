package io.flinklance.sink.internal.spi;

import java.io.Serializable;
import java.util.Optional;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * What differs between append, upsert and fill. The topology, the sink's identity, its markers,
 * retries and metrics are the same for all of them.
 *
 * @param <P> a part: what a writer tells the committer
 */
public interface SinkMode<P> extends Serializable {
    /** Present if it matters which writer gets a row. */
    default Optional<Router> router() {
        return Optional.empty();
    }

    ModeWriter<P> createWriter(WriterContext context);

    /** Parts are kept in checkpoints, so every version ever written must stay readable. */
    SimpleVersionedSerializer<P> partSerializer();

    ModeCommitter<P> createCommitter(CommitterContext context);
}
