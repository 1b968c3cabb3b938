package io.flinklance.sink.internal.commit;

import io.flinklance.common.internal.UnrecoverableException;
import io.flinklance.sink.internal.LanceSinkOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;

/** The stored form of {@link SinkState}. Parts carry the version of their own serializer. */
record SinkStateSerializer(LanceSinkOptions.Mode mode) implements SimpleVersionedSerializer<SinkState> {
    private static final int VERSION = 1;

    @Override
    public int getVersion() {
        return VERSION;
    }

    @Override
    public byte[] serialize(SinkState state) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(256);
        out.writeUTF(mode.toString());
        out.writeUTF(state.sinkId());
        out.writeLong(state.startVersion());
        Marker committed = state.committed();
        out.writeBoolean(committed != null);
        if (committed != null) {
            writeId(committed.commit(), out);
            out.writeLong(committed.version());
        }
        out.writeLong(state.nextSequence());
        out.writeInt(state.pending().size());
        for (PendingCommit commit : state.pending()) {
            writeId(commit.id(), out);
            out.writeLong(commit.checkpointId());
            out.writeBoolean(commit.endOfInput());
            SimpleVersionedSerialization.writeVersionAndSerializeList(new PartSerializer(mode), commit.parts(), out);
        }
        return out.getCopyOfBuffer();
    }

    @Override
    public SinkState deserialize(int version, byte[] bytes) throws IOException {
        if (version != VERSION) {
            throw new UnrecoverableException(
                    "The Lance sink's state has version " + version + ", and this release reads version " + VERSION
                            + ". Restore it with the release that wrote it, or a newer one.");
        }
        DataInputDeserializer in = new DataInputDeserializer(bytes);
        String storedMode = in.readUTF();
        String sinkId = in.readUTF();
        long startVersion = in.readLong();
        Marker committed = in.readBoolean() ? new Marker(readId(in), in.readLong()) : null;
        long nextSequence = in.readLong();
        int pendingCount = in.readInt();
        if (pendingCount > 0 && !storedMode.equals(mode.toString())) {
            throw new UnrecoverableException("The Lance sink's state holds uncommitted work of 'sink.mode' = '"
                    + storedMode
                    + "', and the job now has '" + mode + "'. Restore it in the old mode with no input, take a new"
                    + " savepoint, and change the mode then.");
        }
        List<PendingCommit> pending = new ArrayList<>();
        for (int i = 0; i < pendingCount; i++) {
            pending.add(new PendingCommit(
                    readId(in),
                    in.readLong(),
                    in.readBoolean(),
                    SimpleVersionedSerialization.readVersionAndDeserializeList(new PartSerializer(mode), in)));
        }
        return new SinkState(sinkId, startVersion, committed, nextSequence, pending);
    }

    private static void writeId(CommitId id, DataOutputView out) throws IOException {
        out.writeLong(id.session());
        out.writeLong(id.sequence());
    }

    private static CommitId readId(DataInputView in) throws IOException {
        return new CommitId(in.readLong(), in.readLong());
    }
}
