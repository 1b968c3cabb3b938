package io.flinklance.sink.internal.spi;

import io.flinklance.internal.connector.WriteResult;
import java.io.IOException;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Shows Flink the stored form that the engine gives to the parts of one mode. */
public record PartSerializer<P extends WriteResult>(PartDecoder<P> decoder) implements SimpleVersionedSerializer<P> {
    /** Reads a part that any release has stored. */
    public interface PartDecoder<P> {
        P decode(int version, byte[] bytes) throws IOException;
    }

    @Override
    public int getVersion() {
        return WriteResult.VERSION;
    }

    @Override
    public byte[] serialize(P part) {
        return part.encode();
    }

    @Override
    public P deserialize(int version, byte[] bytes) throws IOException {
        return decoder.decode(version, bytes);
    }
}
