package io.flinklance.benchmarks.peers;

import static java.util.Objects.requireNonNull;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.ReadChannel;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.util.InstantiationUtil;
import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;

/**
 * The streaming sinks of the lance-core connector. Parallel writers finish their work at each checkpoint's barrier, and
 * one committer makes a version of it when the checkpoint is complete. They keep no state, so they could not recover.
 */
final class LanceCoreStreams {
    private static final TypeInformation<byte[]> BYTES = PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;

    private LanceCoreStreams() {}

    /** The writers write fragments, and send their descriptions. */
    static void append(DataStream<RowData> rows, Destination to) {
        commit(rows.transform("write", BYTES, new FragmentWriting(to)), new Appending(to));
    }

    /** The writers send the last row of each key as Arrow batches, which the committer gives to one merge-insert. */
    static void upsert(DataStream<RowData> rows, Destination to) {
        commit(
                rows.keyBy(row -> row.getLong(0), Types.LONG).transform("gather", BYTES, new Gathering(to)),
                new Merging(to));
    }

    record Destination(String table, Map<String, String> storage, Workload workload) implements Serializable {}

    private static void commit(DataStream<byte[]> written, Committing committer) {
        written.transform("commit", BYTES, committer)
                .setParallelism(1)
                .sinkTo(new DiscardingSink<>())
                .setParallelism(1);
    }

    private abstract static class Writing extends AbstractStreamOperator<byte[]>
            implements OneInputStreamOperator<RowData, byte[]>, BoundedOneInput {
        private static final long serialVersionUID = 1L;

        final Destination to;
        private transient @Nullable PlainArrowWriter batches;

        Writing(Destination to) {
            this.to = to;
        }

        /** The batch is valid only during the call. */
        abstract void take(VectorSchemaRoot batch);

        final PlainArrowWriter batches() {
            if (batches == null) {
                batches = new PlainArrowWriter(to.workload(), LanceCore.ALLOCATOR, this::take);
            }
            return batches;
        }

        void flush() {
            batches().flush();
        }

        @Override
        public final void prepareSnapshotPreBarrier(long checkpoint) {
            flush();
        }

        @Override
        public final void endInput() {
            flush();
        }

        @Override
        public final void close() throws Exception {
            batches().close();
            super.close();
        }
    }

    /** lance-core writes a fragment on another thread while the rows of the next are gathered. */
    private static final class FragmentWriting extends Writing {
        private static final long serialVersionUID = 1L;

        private transient @Nullable FutureTask<byte[]> running;

        FragmentWriting(Destination to) {
            super(to);
        }

        @Override
        public void processElement(StreamRecord<RowData> row) {
            batches().write(row.getValue());
        }

        @Override
        void take(VectorSchemaRoot batch) {
            sendWritten();
            Replay rows = new Replay(batch.getSchema(), Stream.of(new VectorUnloader(batch).getRecordBatch()));
            running = new FutureTask<>(() -> InstantiationUtil.serializeObject(
                    new ArrayList<>(LanceCore.write(to.table(), to.storage(), rows))));
            new Thread(running, "lance-core-write").start();
        }

        @Override
        void flush() {
            super.flush();
            sendWritten();
        }

        private void sendWritten() {
            if (running != null) {
                try {
                    output.collect(new StreamRecord<>(running.get()));
                } catch (InterruptedException | ExecutionException e) {
                    throw new IllegalStateException("A fragment was not written", e);
                }
                running = null;
            }
        }
    }

    /** Merge-insert refuses two rows with one key. */
    private static final class Gathering extends Writing {
        private static final long serialVersionUID = 1L;

        private final Map<Long, RowData> lastRows = new HashMap<>();

        Gathering(Destination to) {
            super(to);
        }

        /** After a shuffle the row is binary, and Flink reuses it. */
        @Override
        public void processElement(StreamRecord<RowData> row) {
            lastRows.put(row.getValue().getLong(0), ((BinaryRowData) row.getValue()).copy());
        }

        @Override
        void flush() {
            lastRows.values().forEach(batches()::write);
            lastRows.clear();
            super.flush();
        }

        @Override
        void take(VectorSchemaRoot batch) {
            try (ArrowRecordBatch buffers = new VectorUnloader(batch).getRecordBatch()) {
                ByteArrayOutputStream bytes = new ByteArrayOutputStream((int) buffers.computeBodyLength() + 4096);
                MessageSerializer.serialize(new WriteChannel(Channels.newChannel(bytes)), buffers);
                output.collect(new StreamRecord<>(bytes.toByteArray()));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private abstract static class Committing extends AbstractStreamOperator<byte[]>
            implements OneInputStreamOperator<byte[], byte[]>, BoundedOneInput {
        private static final long serialVersionUID = 1L;

        final Destination to;
        private final List<byte[]> arrived = new ArrayList<>();
        private final NavigableMap<Long, List<byte[]>> byCheckpoint = new TreeMap<>();
        private transient LanceCore.@Nullable Commits table;

        Committing(Destination to) {
            this.to = to;
        }

        abstract void commit(LanceCore.Commits table, List<byte[]> messages) throws Exception;

        @Override
        public final void open() {
            table = new LanceCore.Commits(to.table(), to.storage());
        }

        @Override
        public final void processElement(StreamRecord<byte[]> message) {
            arrived.add(message.getValue());
        }

        @Override
        public final void prepareSnapshotPreBarrier(long checkpoint) {
            if (!arrived.isEmpty()) {
                byCheckpoint.put(checkpoint, List.copyOf(arrived));
                arrived.clear();
            }
        }

        @Override
        public final void notifyCheckpointComplete(long checkpoint) throws Exception {
            Map<Long, List<byte[]>> complete = byCheckpoint.headMap(checkpoint, true);
            for (List<byte[]> messages : complete.values()) {
                commit(requireNonNull(table), messages);
            }
            complete.clear();
        }

        @Override
        public final void endInput() throws Exception {
            prepareSnapshotPreBarrier(Long.MAX_VALUE);
            notifyCheckpointComplete(Long.MAX_VALUE);
        }

        @Override
        public final void close() throws Exception {
            if (table != null) {
                table.close();
            }
            super.close();
        }
    }

    private static final class Appending extends Committing {
        private static final long serialVersionUID = 1L;

        Appending(Destination to) {
            super(to);
        }

        @Override
        void commit(LanceCore.Commits table, List<byte[]> messages) throws Exception {
            List<FragmentMetadata> fragments = new ArrayList<>();
            for (byte[] message : messages) {
                List<FragmentMetadata> written = InstantiationUtil.deserializeObject(message, getUserCodeClassloader());
                fragments.addAll(written);
            }
            table.append(fragments);
        }
    }

    private static final class Merging extends Committing {
        private static final long serialVersionUID = 1L;

        Merging(Destination to) {
            super(to);
        }

        @Override
        void commit(LanceCore.Commits table, List<byte[]> messages) {
            table.merge(
                    "id",
                    new Replay(
                            to.workload().lanceSchema().toArrow(),
                            messages.stream().map(Merging::decode)));
        }

        private static ArrowRecordBatch decode(byte[] message) {
            try {
                return MessageSerializer.deserializeRecordBatch(
                        new ReadChannel(Channels.newChannel(new ByteArrayInputStream(message))), LanceCore.ALLOCATOR);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
