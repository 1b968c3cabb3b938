package io.flinklance.internal.connector;

import io.flinklance.internal.table.mutate.LooseFile;
import io.flinklance.internal.table.mutate.Part;
import io.flinklance.internal.table.mutate.append.AppendPart;
import io.flinklance.internal.table.mutate.append.AppendPartCodec;
import io.flinklance.internal.table.mutate.fill.FillPart;
import io.flinklance.internal.table.mutate.fill.FillPartCodec;
import io.flinklance.internal.table.mutate.upsert.UpsertPart;
import io.flinklance.internal.table.mutate.upsert.UpsertPartCodec;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * What one writer has stored for one checkpoint, on its way to a {@link WriteCommitter}. A sink keeps it in its state
 * until then, so {@code decode} reads whatever any release has encoded.
 */
public abstract sealed class WriteResult {
    /** A sink stores this beside the encoded bytes, and hands it back to {@code decode}. */
    public static final int VERSION = 1;

    final Part part;

    private WriteResult(Part part) {
        this.part = part;
    }

    public long rows() {
        return part.dataFiles().mapToLong(LooseFile::rows).sum();
    }

    public long sizeBytes() {
        return part.dataFiles().mapToLong(LooseFile::sizeBytes).sum();
    }

    public byte[] encode() {
        return part.encode();
    }

    @Override
    public final boolean equals(@Nullable Object other) {
        return other instanceof WriteResult result && part.equals(result.part);
    }

    @Override
    public final int hashCode() {
        return part.hashCode();
    }

    /** New rows of one schema. */
    public static final class Appended extends WriteResult {
        final AppendPart typed;

        Appended(AppendPart part) {
            super(part);
            this.typed = part;
        }

        public static Appended decode(int version, byte[] bytes) throws IOException {
            return new Appended(AppendPartCodec.decode(version, bytes));
        }
    }

    /** New rows with their keys, and the keys that were removed. */
    public static final class Upserted extends WriteResult {
        final UpsertPart typed;

        Upserted(UpsertPart part) {
            super(part);
            this.typed = part;
        }

        public static Upserted decode(int version, byte[] bytes) throws IOException {
            return new Upserted(UpsertPartCodec.decode(bytes));
        }
    }

    /** Values for some columns of rows that exist. */
    public static final class Filled extends WriteResult {
        final FillPart typed;

        Filled(FillPart part) {
            super(part);
            this.typed = part;
        }

        public static Filled decode(int version, byte[] bytes) throws IOException {
            return new Filled(FillPartCodec.decode(bytes));
        }
    }
}
