package io.flinklance.sink.internal.columns;

import io.flinklance.internal.table.lineage.StoredNames;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;

/**
 * Puts a {@link ColumnFollower} into Flink's state. Flink deals the state of sink writers out like cards and has no
 * union state for them, so the writers together store a short copy for every subtask that the job can ever have.
 */
public final class NamesState implements SimpleVersionedSerializer<StoredNames> {
    /** How many entries each of the writers stores. */
    public static int copies(int parallelism, int maxParallelism) {
        return (maxParallelism + parallelism - 1) / parallelism;
    }

    public static List<StoredNames> entries(@Nullable StoredNames names, int copies) {
        if (names == null) {
            return List.of();
        }
        List<StoredNames> entries = new ArrayList<>(Collections.nCopies(copies, names.shortened()));
        entries.set(0, names);
        return entries;
    }

    /** Any entry would do, since all follow the same history. One with a schema does not need that history. */
    public static Optional<StoredNames> best(Collection<StoredNames> entries) {
        return entries.stream().min(Comparator.comparing(StoredNames::isShort));
    }

    @Override
    public int getVersion() {
        return StoredNames.FORMAT;
    }

    @Override
    public byte[] serialize(StoredNames names) {
        return names.encode();
    }

    /** An entry carries its own format number, and checks it. */
    @Override
    public StoredNames deserialize(int version, byte[] bytes) throws IOException {
        return StoredNames.decode(bytes);
    }
}
