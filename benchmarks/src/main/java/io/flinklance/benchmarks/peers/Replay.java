package io.flinklance.benchmarks.peers;

import java.io.IOException;
import java.util.Iterator;
import java.util.stream.Stream;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.types.pojo.Schema;

/** Hands batches to lance-core without copying them, and closes each. */
final class Replay extends ArrowReader {
    private final Schema schema;
    private final Iterator<ArrowRecordBatch> batches;

    Replay(Schema schema, Stream<ArrowRecordBatch> batches) {
        super(LanceCore.ALLOCATOR);
        this.schema = schema;
        this.batches = batches.iterator();
    }

    @Override
    public boolean loadNextBatch() throws IOException {
        if (!batches.hasNext()) {
            return false;
        }
        prepareLoadNextBatch();
        loadRecordBatch(batches.next());
        return true;
    }

    @Override
    public long bytesRead() {
        return 0;
    }

    @Override
    protected void closeReadSource() {}

    @Override
    protected Schema readSchema() {
        return schema;
    }
}
