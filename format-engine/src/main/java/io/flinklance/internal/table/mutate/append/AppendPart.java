package io.flinklance.internal.table.mutate.append;

import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.manifest.FileLayout;
import io.flinklance.internal.table.mutate.LooseFile;
import io.flinklance.internal.table.mutate.Part;
import java.util.List;
import java.util.stream.Stream;

/**
 * Data files with new rows of one schema.
 *
 * @param written at least one, in the order of their rows, and all of one layout
 */
public record AppendPart(WriteSchema schema, List<LooseFile> written) implements Part {
    public FileLayout layout() {
        return written.get(0).layout();
    }

    @Override
    public Stream<WriteSchema> schemas() {
        return Stream.of(schema);
    }

    @Override
    public Stream<LooseFile> dataFiles() {
        return written.stream();
    }

    @Override
    public List<String> files() {
        return dataFiles().map(LooseFile::key).toList();
    }

    @Override
    public byte[] encode() {
        return AppendPartCodec.encode(this);
    }
}
