package io.flinklance.sink.internal.columns;

import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * Puts saved column names into Flink's state. Flink spreads the entries of sink writers over the subtasks and has no
 * union state for them, so the writers together store a short copy for every subtask that the job can ever have.
 */
public final class NamesState implements SimpleVersionedSerializer<byte[]> {
    /** How many entries each of the writers stores. */
    public static int copies(int parallelism, int maxParallelism) {
        return (maxParallelism + parallelism - 1) / parallelism;
    }

    @Override
    public int getVersion() {
        return 1;
    }

    @Override
    public byte[] serialize(byte[] entry) {
        return entry;
    }

    /** An entry carries its own format number, which the engine checks. */
    @Override
    public byte[] deserialize(int version, byte[] bytes) {
        return bytes;
    }
}
