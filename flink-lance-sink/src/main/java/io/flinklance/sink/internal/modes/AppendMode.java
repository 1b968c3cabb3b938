package io.flinklance.sink.internal.modes;

import io.flinklance.internal.table.commit.Operation;
import io.flinklance.sink.internal.RejectedRecordException;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.spi.CommitterContext;
import io.flinklance.sink.internal.spi.ModeCommitter;
import io.flinklance.sink.internal.spi.ModeWriter;
import io.flinklance.sink.internal.spi.SinkMode;
import io.flinklance.sink.internal.spi.WriterContext;
import java.util.List;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/** {@code sink.mode = 'append'}: every row is a new row. */
public final class AppendMode implements SinkMode<PendingFiles> {
    private static final long serialVersionUID = 1L;

    @Override
    public ModeWriter<PendingFiles> createWriter(WriterContext context) {
        return new Writer(new SchemaWriters(context));
    }

    @Override
    public SimpleVersionedSerializer<PendingFiles> partSerializer() {
        return new PendingFilesSerializer();
    }

    @Override
    public ModeCommitter<PendingFiles> createCommitter(CommitterContext context) {
        return new Committer(context.settings(), new NewColumns(context));
    }

    private record Writer(SchemaWriters writers) implements ModeWriter<PendingFiles> {
        @Override
        public void write(RowType type, RowData row) {
            if (row.getRowKind() != RowKind.INSERT) {
                throw new RejectedRecordException("The record is a change of kind " + row.getRowKind()
                        + ", and the sink only appends. Give the sink a primary key to upsert.");
            }
            writers.write(type, row);
        }

        @Override
        public List<PendingFiles> prepareCommit() {
            return writers.finish();
        }

        @Override
        public void close() {
            writers.close();
        }
    }

    private record Committer(SinkSettings settings, NewColumns newColumns) implements ModeCommitter<PendingFiles> {
        @Override
        public void check(PendingFiles part) {
            newColumns.check(part.schema());
        }

        @Override
        public Operation plan(List<PendingFiles> parts, boolean endOfInput) {
            parts.forEach(part -> newColumns.planned(part.schema()));
            return draft -> PendingFiles.addAll(parts, draft, settings);
        }

        @Override
        public List<String> files(PendingFiles part) {
            return part.keys();
        }
    }
}
