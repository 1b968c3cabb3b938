package io.flinklance.internal.table.manifest;

import io.flinklance.internal.proto.RowIdProto;
import io.flinklance.internal.schema.OpaqueBytes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;

/**
 * Codes a sequence of row versions one run at a time. An instance writes one sequence.
 *
 * <p>Only the length of a run's span means anything, and Lance's own spans repeat after a compaction. So every span
 * written here starts at 0, which protobuf leaves out: a short run takes 10 bytes where its offsets would make it 16.
 */
final class VersionRunCodec {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private long version;
    private long rows;

    /** Appends rows, which join the last run if they have its version. */
    void add(long theirVersion, long count) {
        if (count > 0 && theirVersion != version) {
            endRun();
            version = theirVersion;
        }
        rows += count;
    }

    OpaqueBytes finish() {
        endRun();
        return OpaqueBytes.wrap(out.toByteArray());
    }

    private void endRun() {
        if (rows > 0) {
            // Messages that follow one another read as one, with all their runs.
            out.writeBytes(RowIdProto.VersionSequence.newBuilder()
                    .addRuns(RowIdProto.VersionRun.newBuilder()
                            .setSpan(IdSegmentCodec.range(0, rows))
                            .setVersion(version))
                    .build()
                    .toByteArray());
            rows = 0;
        }
    }

    static void decode(OpaqueBytes encoded, IdSegmentCodec.RunReader reader) throws IOException {
        WireCodec in = new WireCodec(encoded.unwrap(), 0, encoded.size());
        while (in.next()) {
            if (in.field() == RowIdProto.VersionSequence.RUNS_FIELD_NUMBER) {
                RowIdProto.VersionRun run = in.message(RowIdProto.VersionRun.parser());
                IdSegmentCodec.decode(run.getSpan(), (first, length) -> reader.accept(run.getVersion(), length));
            } else {
                in.skip();
            }
        }
    }
}
