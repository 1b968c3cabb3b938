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
record SplitAssigner(
        SplitEnumeratorContext<LanceSplit> context,
        ScanSettings settings,
        PendingTasks pending,
        ReaderStates readers,
        RowOrder order) {
    /** Flink 2 keeps a metric group for each split id that a reader has ever seen, and nothing here tells splits by id. */
    private static final String SPLIT_ID = "changes";

    void assign(boolean moreFollow) {
        Set<Integer> running = running();
        while (!pending.isEmpty()) {
            boolean forOwner = order.isForOwner(pending.first());
            // Work that is handed out early cannot go to a faster reader, so the last of it waits until it is needed.
            int parallelism = context.currentParallelism();
            boolean early =
                    parallelism == 1 || moreFollow || pending.isEnoughFor(parallelism, settings.splitBytes() / 2);
            int subtask = forOwner ? order.readyOwner(running) : readers.nextInTurn(running, early);
            if (subtask == ReaderStates.NONE) {
                return;
            }
            readers.assigned(subtask, pending.first().commit().readPosition());
            order.assigned(subtask);
            List<ChangeTask> tasks = pending.take(forOwner ? 1 : parallelism, settings.splitBytes(), moreFollow);
            context.assignSplit(new LanceSplit(SPLIT_ID, tasks), subtask);
        }
    }

    /** Tells each reader for which no work is left whether that is for now or for good. */
    void notifyReaders(boolean caughtUp, boolean allPlanned) {
        for (int subtask : running()) {
            boolean nothing =
                    pending.isEmpty() ? caughtUp : order.isForOwner(pending.first()) && subtask != order.owner();
            if (pending.isEmpty() && allPlanned) {
                readers.leave(subtask);
                context.signalNoMoreSplits(subtask);
            } else if (nothing && !settings.range().endsAtLatest()) {
                // A read that waits for no version ends soon, and in batch mode a reader may have several attempts.
                NothingForNow news = new NothingForNow(order.mayGoIdle(subtask));
                if (readers.tell(subtask, news)) {
                    context.sendEventToSourceReader(subtask, news);
                }
            }
        }
    }

    private Set<Integer> running() {
        Set<Integer> running = new HashSet<>(context.registeredReaders().keySet());
        running.removeIf(readers::isLeaving);
        return running;
    }
}
