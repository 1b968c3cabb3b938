package io.flinklance.benchmarks.peers;

import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.api.connector.source.lib.util.IteratorSourceReader;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.util.NumberSequenceIterator;

/**
 * Numbers from zero, whose readers stay idle until all have none left, as those of a stream that is stopped do. Paimon's
 * sink can lose a writer's last file if that writer ends a checkpoint before another. The readers must share a JVM.
 */
final class SequenceEndingTogether extends NumberSequenceSource {
    private static final long serialVersionUID = 1L;
    private static final Map<UUID, Ending> ENDINGS = new ConcurrentHashMap<>();

    private final UUID id = UUID.randomUUID();

    private record Ending(AtomicInteger readersLeft, CompletableFuture<Void> reached) {}

    SequenceEndingTogether(long toInclusive) {
        super(0, toInclusive);
    }

    @Override
    public SourceReader<Long, NumberSequenceSplit> createReader(SourceReaderContext context) {
        Ending ending = ENDINGS.computeIfAbsent(
                id, unused -> new Ending(new AtomicInteger(context.currentParallelism()), new CompletableFuture<>()));
        return new IteratorSourceReader<Long, NumberSequenceIterator, NumberSequenceSplit>(context) {
            private boolean exhausted;

            @Override
            public InputStatus pollNext(ReaderOutput<Long> output) {
                if (!exhausted) {
                    InputStatus status = super.pollNext(output);
                    if (status != InputStatus.END_OF_INPUT) {
                        return status;
                    }
                    exhausted = true;
                    if (ending.readersLeft().decrementAndGet() == 0) {
                        ending.reached().complete(null);
                    }
                }
                return ending.reached().isDone() ? InputStatus.END_OF_INPUT : InputStatus.NOTHING_AVAILABLE;
            }

            @Override
            public CompletableFuture<Void> isAvailable() {
                return exhausted ? ending.reached() : super.isAvailable();
            }
        };
    }
}
