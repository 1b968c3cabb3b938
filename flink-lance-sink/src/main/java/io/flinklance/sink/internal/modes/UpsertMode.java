package io.flinklance.sink.internal.modes;

import io.flinklance.internal.table.mutate.upsert.UpsertPart;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.spi.CommitterContext;
import io.flinklance.sink.internal.spi.ModeCommitter;
import io.flinklance.sink.internal.spi.ModeWriter;
import io.flinklance.sink.internal.spi.Router;
import io.flinklance.sink.internal.spi.SinkMode;
import io.flinklance.sink.internal.spi.WriterContext;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** {@code sink.mode = 'upsert'}: the last change of each primary key decides its row. */
public final class UpsertMode implements SinkMode<UpsertPart> {
    private static final long serialVersionUID = 1L;

    private final List<String> key;

    /** @throws IllegalArgumentException if there is no usable key */
    public UpsertMode(SinkSettings settings) {
        this.key = settings.primaryKey();
        if (key.isEmpty()) {
            throw new IllegalArgumentException(
                    "'sink.mode' = 'upsert' needs a primary key. Declare PRIMARY KEY (...) NOT ENFORCED, or call"
                            + " primaryKey(...) on the builder.");
        }
        PrimaryKeys.requireUsable(settings);
    }

    @Override
    public Optional<Router> router() {
        return Optional.of(new KeyRouter(key));
    }

    @Override
    public ModeWriter<UpsertPart> createWriter(WriterContext context) {
        return new UpsertModeWriter(context);
    }

    @Override
    public ModeCommitter<UpsertPart> createCommitter(CommitterContext context) {
        return new UpsertModeCommitter(context);
    }

    @Override
    public SimpleVersionedSerializer<UpsertPart> partSerializer() {
        return new PartSerializer();
    }

    /** A part carries its own format number, and checks it. */
    private static final class PartSerializer implements SimpleVersionedSerializer<UpsertPart> {
        @Override
        public int getVersion() {
            return UpsertPart.FORMAT;
        }

        @Override
        public byte[] serialize(UpsertPart part) {
            return part.encode();
        }

        @Override
        public UpsertPart deserialize(int version, byte[] bytes) throws IOException {
            return UpsertPart.decode(bytes);
        }
    }
}
