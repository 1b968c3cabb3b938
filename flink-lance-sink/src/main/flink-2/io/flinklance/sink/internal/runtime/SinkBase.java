package io.flinklance.sink.internal.runtime;

import org.apache.flink.api.connector.sink2.Sink;

/** The methods of {@link Sink} that only some Flink versions have. Flink 2 has none of them. */
abstract class SinkBase<T> implements Sink<T> {
    private static final long serialVersionUID = 1L;
}
