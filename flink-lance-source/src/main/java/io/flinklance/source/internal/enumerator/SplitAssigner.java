package io.flinklance.source.internal.enumerator;

import io.flinklance.internal.connector.ChangeTask;
import io.flinklance.source.internal.ScanSettings;
import io.flinklance.source.internal.split.LanceSplit;
import io.flinklance.source.internal.split.NothingForNow;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;

/** Packs pending tasks into splits for the readers that want work, and tells the others what to expect. */
final class SplitAssigner {
    /** Flink 2 keeps a metric group for each split id that a reader has ever seen, and nothing here tells splits by id. */
    private static final String SPLIT_ID = "changes";

    private final SplitEnumeratorContext<LanceSplit> context;
    private final ScanSettings settings;
    private final PendingTasks pending;
    private final ReaderStates readers;
    private final RowOrder order;
    /** These readers are finishing or failing. They stay registered, but Flink cannot deliver anything to them. */
    private final Set<Integer> leaving = new HashSet<>();

    SplitAssigner(
            SplitEnumeratorContext<LanceSplit> context,
            ScanSettings settings,
            PendingTasks pending,
            ReaderStates readers,
            RowOrder order) {
        this.context = context;
        this.settings = settings;
        this.pending = pending;
        this.readers = readers;
        this.order = order;
    }

    void assign() {
        Set<Integer> running = running();
        while (!pending.isEmpty()) {
            boolean forOwner = order.isForOwner(pending.first());
            int subtask = forOwner ? order.readyOwner(running) : readers.nextInTurn(running);
            if (subtask == ReaderStates.NONE) {
                return;
            }
            readers.assigned(subtask, pending.first().commit().readPosition());
            order.assigned(subtask);
            List<ChangeTask> tasks = pending.take(forOwner ? 1 : context.currentParallelism(), settings.splitBytes());
            context.assignSplit(new LanceSplit(SPLIT_ID, tasks), subtask);
        }
    }

    /** Tells each reader for which no work is left whether that is for now or for good. */
    void notifyReaders(boolean caughtUp, boolean allPlanned) {
        for (int subtask : running()) {
            boolean nothing =
                    pending.isEmpty() ? caughtUp : order.isForOwner(pending.first()) && subtask != order.owner();
            if (pending.isEmpty() && allPlanned) {
                leaving.add(subtask);
                context.signalNoMoreSplits(subtask);
            } else if (nothing && !settings.endsAtLatest()) {
                // A read that waits for no version ends soon, and in batch mode may have several attempts of one
                // reader.
                NothingForNow news = new NothingForNow(order.mayGoIdle(subtask));
                if (readers.tell(subtask, news)) {
                    context.sendEventToSourceReader(subtask, news);
                }
            }
        }
    }

    private Set<Integer> running() {
        Set<Integer> running = new HashSet<>(context.registeredReaders().keySet());
        running.removeAll(leaving);
        return running;
    }

    /** Sends nothing more to a reader that is about to fail. */
    void exclude(int subtask) {
        leaving.add(subtask);
    }

    /** Takes back what a failed reader was given since the last checkpoint. */
    void reset(int subtask, List<LanceSplit> splits) {
        pending.putBack(splits);
        readers.reset(subtask);
        order.reset(subtask);
        leaving.remove(subtask);
    }
}
