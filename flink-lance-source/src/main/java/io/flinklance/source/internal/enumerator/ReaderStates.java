package io.flinklance.source.internal.enumerator;

import io.flinklance.internal.connector.model.ReadPosition;
import io.flinklance.source.internal.split.NothingForNow;
import io.flinklance.source.internal.split.ReaderStatus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps what the readers have reported, and what they have been given and told since. */
final class ReaderStates {
    static final int NONE = -1;

    private static final class ReaderState {
        long splitsAssigned;
        long lastServed;
        boolean wantsWork;
        boolean hasRoom;
        /** The reader may have restored work that it has not reported yet. */
        boolean unknown;
        /** The reader has been sent its last event. It stays registered, but Flink cannot deliver another. */
        boolean leaving;

        @Nullable
        ReadPosition oldest;

        @Nullable
        NothingForNow told;

        ReaderState(boolean restored) {
            this.unknown = restored;
        }
    }

    private final List<ReaderState> readers = new ArrayList<>();
    private long assignments;

    ReaderStates(int parallelism, boolean restored) {
        IntStream.range(0, parallelism).forEach(i -> readers.add(new ReaderState(restored)));
    }

    /** Ignores a report that was sent before the reader's latest split arrived. */
    void report(int subtask, ReaderStatus status) {
        ReaderState reader = readers.get(subtask);
        if (status.splitsReceived() >= reader.splitsAssigned) {
            reader.wantsWork = status.wantsWork();
            reader.hasRoom = status.hasRoom();
            reader.oldest = status.oldest();
            reader.unknown = false;
        }
    }

    /** The reader goes back to the last checkpoint. */
    void reset(int subtask) {
        readers.set(subtask, new ReaderState(true));
    }

    void assigned(int subtask, ReadPosition first) {
        ReaderState reader = readers.get(subtask);
        reader.splitsAssigned++;
        reader.wantsWork = false;
        reader.hasRoom = false;
        reader.told = null;
        reader.lastServed = ++assignments;
        if (reader.oldest == null || first.version() < reader.oldest.version()) {
            reader.oldest = first;
        }
    }

    /** Notes what the reader is told, and returns false if it knows that already. */
    boolean tell(int subtask, NothingForNow news) {
        ReaderState reader = readers.get(subtask);
        boolean known = news.equals(reader.told);
        reader.told = news;
        return !known;
    }

    /**
     * Picks a reader that wants work, the less busy first and otherwise in turn; or {@link #NONE}.
     *
     * @param early whether one that only has room for more may be picked too
     */
    int nextInTurn(Set<Integer> candidates, boolean early) {
        return candidates.stream()
                .filter(subtask -> readers.get(subtask).wantsWork || (early && readers.get(subtask).hasRoom))
                .min(Comparator.comparing((Integer subtask) -> !isDrained(subtask))
                        .thenComparing(subtask -> !readers.get(subtask).wantsWork)
                        .thenComparingLong(subtask -> readers.get(subtask).lastServed))
                .orElse(NONE);
    }

    void leave(int subtask) {
        readers.get(subtask).leaving = true;
    }

    boolean isLeaving(int subtask) {
        return readers.get(subtask).leaving;
    }

    boolean hasHadWork(int subtask) {
        return readers.get(subtask).splitsAssigned > 0;
    }

    /** Whether the reader is known to have emitted all that it was given. */
    boolean isDrained(int subtask) {
        return !readers.get(subtask).unknown && readers.get(subtask).oldest == null;
    }

    boolean allDrained() {
        return IntStream.range(0, readers.size()).allMatch(this::isDrained);
    }

    boolean allKnown() {
        return readers.stream().noneMatch(reader -> reader.unknown);
    }

    Stream<ReadPosition> positions() {
        return readers.stream().map(reader -> reader.oldest).filter(Objects::nonNull);
    }
}
