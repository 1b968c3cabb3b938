package io.flinklance.sink.internal.runtime;

import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;

/** The methods of {@link Sink} that only some Flink versions have. */
abstract class SinkBase<T> implements Sink<T> {
    private static final long serialVersionUID = 1L;

    @Deprecated
    @Override
    public SinkWriter<T> createWriter(InitContext context) {
        throw new UnsupportedOperationException("Flink 1.20 calls createWriter(WriterInitContext)");
    }
}
