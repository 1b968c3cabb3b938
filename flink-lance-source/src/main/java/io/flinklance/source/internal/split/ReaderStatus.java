package io.flinklance.source.internal.split;

import io.flinklance.internal.connector.model.ReadPosition;
import org.apache.flink.api.connector.source.SourceEvent;
import org.jspecify.annotations.Nullable;

/**
 * A reader reports its state with this. It counts splits, so the enumerator can ignore a report that crossed one.
 *
 * @param splitsReceived counts the splits from the enumerator since this attempt started
 * @param wantsWork the reader has decoded all that it holds
 * @param hasRoom it would fetch further work from a remote store while it decodes the little that is left
 * @param oldest is null once the reader has emitted all that it holds
 */
public record ReaderStatus(
        long splitsReceived,
        boolean wantsWork,
        boolean hasRoom,
        @Nullable ReadPosition oldest) implements SourceEvent {}
