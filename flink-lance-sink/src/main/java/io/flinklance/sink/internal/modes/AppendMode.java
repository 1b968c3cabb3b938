package io.flinklance.sink.internal.modes;

import io.flinklance.internal.connector.WriteCommitter;
import io.flinklance.internal.connector.WriteResult.Appended;
import io.flinklance.sink.internal.spi.CommitterContext;
import io.flinklance.sink.internal.spi.ModeWriter;
import io.flinklance.sink.internal.spi.PartSerializer;
import io.flinklance.sink.internal.spi.SinkMode;
import io.flinklance.sink.internal.spi.WriterContext;

/** Implements {@code sink.mode = 'append'}, in which every record is a new row. */
public final class AppendMode implements SinkMode<Appended> {
    private static final long serialVersionUID = 1L;

    @Override
    public ModeWriter<Appended> createWriter(WriterContext context) {
        return new SchemaWriters(context);
    }

    @Override
    public PartSerializer<Appended> partSerializer() {
        return new PartSerializer<>(Appended::decode);
    }

    @Override
    public WriteCommitter<Appended> createCommitter(CommitterContext context) {
        return WriteCommitter.ofAppends(context.table());
    }
}
