package io.flinklance.sink.internal.runtime;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.apache.commons.codec.digest.MurmurHash3;
import org.apache.flink.streaming.api.datastream.CustomSinkOperatorUidHashes;

/**
 * A uid that a sink had in an earlier release, as the ids that Flink derived from it for the sink's operators. Flink
 * restores an operator from such a second id if the savepoint has it, and saves under today's uid from then on.
 */
public record FormerUid(String uid) {
    public CustomSinkOperatorUidHashes hashesOfFlinksOperators() {
        return CustomSinkOperatorUidHashes.builder()
                .setWriterUidHash(hash(uid))
                .setCommitterUidHash(hash("Sink Committer: " + uid))
                .build();
    }

    String hashOfOwnOperator(String operatorUid) {
        return hash(uid + ": " + operatorUid);
    }

    /** Flink 1.20 keeps this function private. */
    private static String hash(String uid) {
        ByteBuffer bytes = ByteBuffer.allocate(2 * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        bytes.asLongBuffer().put(MurmurHash3.hash128x64(uid.getBytes(StandardCharsets.UTF_8)));
        return HexFormat.of().formatHex(bytes.array());
    }
}
