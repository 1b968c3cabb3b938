package io.flinklance.sink.internal.commit;

import io.flinklance.internal.connector.WriteResult;
import io.flinklance.sink.internal.LanceSinkOptions;
import java.io.IOException;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Shows Flink the stored form that the engine gives to the parts of one mode. */
public record PartSerializer(LanceSinkOptions.Mode mode) implements SimpleVersionedSerializer<WriteResult> {
    @Override
    public int getVersion() {
        return WriteResult.VERSION;
    }

    @Override
    public byte[] serialize(WriteResult part) {
        return part.encode();
    }

    @Override
    public WriteResult deserialize(int version, byte[] bytes) throws IOException {
        return switch (mode) {
            case APPEND -> WriteResult.decodeAppends(version, bytes);
            case UPSERT -> WriteResult.decodeUpserts(bytes);
            case FILL_COLUMNS -> WriteResult.decodeFills(bytes);
        };
    }
}
