package io.flinklance.internal.table.mutate;

import io.flinklance.internal.table.commit.WriteSchema;
import java.util.List;
import java.util.stream.Stream;

/** What one writer has stored for one checkpoint. No version names these files until the part is committed. */
public interface Part {
    /** Returns the columns of its files, against which a commit checks the table. */
    Stream<WriteSchema> schemas();

    Stream<LooseFile> dataFiles();

    /** Returns the keys of all the files that it needs, oldest first. */
    List<String> files();

    /** Returns its form in checkpoints, which every later release must be able to read. */
    byte[] encode();
}
