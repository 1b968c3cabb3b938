package io.flinklance.sink.internal.modes;

import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FileLayout;
import io.flinklance.internal.table.manifest.Fragment;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/** The stored form of {@link PendingFiles}: the schema and the layout once, then each file. */
public final class PendingFilesSerializer implements SimpleVersionedSerializer<PendingFiles> {
    private static final int VERSION = 1;

    @Override
    public int getVersion() {
        return VERSION;
    }

    @Override
    public byte[] serialize(PendingFiles files) throws IOException {
        byte[] schema = files.schema().encode();
        DataOutputSerializer out = new DataOutputSerializer(schema.length + 256);
        out.writeInt(schema.length);
        out.write(schema);
        FileLayout layout = files.layout();
        out.writeByte(layout.major());
        out.writeByte(layout.minor());
        out.writeInt(layout.size());
        for (int i = 0; i < layout.size(); i++) {
            out.writeInt(layout.fieldId(i));
            out.writeInt(layout.column(i));
        }
        out.writeInt(files.fragments().size());
        for (Fragment fragment : files.fragments()) {
            DataFile file = PendingFiles.file(fragment);
            out.writeLong(fragment.physicalRows());
            out.writeUTF(file.path());
            out.writeLong(file.sizeBytes());
        }
        return out.getCopyOfBuffer();
    }

    @Override
    public PendingFiles deserialize(int version, byte[] bytes) throws IOException {
        if (version != VERSION) {
            throw new IOException("The Lance sink's pending files are stored in version " + version
                    + ", and this release reads version " + VERSION
                    + ". Use the release that wrote them, or a newer one.");
        }
        DataInputDeserializer in = new DataInputDeserializer(bytes);
        byte[] schema = new byte[in.readInt()];
        in.readFully(schema);
        int major = in.readByte();
        int minor = in.readByte();
        int[] fieldIds = new int[in.readInt()];
        int[] columns = new int[fieldIds.length];
        for (int i = 0; i < fieldIds.length; i++) {
            fieldIds[i] = in.readInt();
            columns[i] = in.readInt();
        }
        FileLayout layout = new FileLayout(fieldIds, columns, major, minor);
        List<Fragment> fragments = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            fragments.add(Fragment.unassigned(
                    in.readLong(), new DataFile(in.readUTF(), layout, in.readLong(), DataFile.NO_BASE)));
        }
        return new PendingFiles(WriteSchema.decode(schema), fragments);
    }
}
