package io.flinklance.source.internal.enumerator;

import io.flinklance.internal.connector.ChangeTask;
import io.flinklance.source.internal.split.LanceSplit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;

/** Queues the planned tasks that no reader has yet, in commit order. */
public final class PendingTasks {
    /** This bounds the size of the enumerator's state, which goes with the number of fragments. */
    public static final int MAX_FRAGMENTS = 1_000;

    private final Deque<ChangeTask> tasks = new ArrayDeque<>();
    private long weight;
    private long weightWhenFilled;
    private int fragments;

    /** Says how many more tasks should be planned, which is none until the queue is half empty. */
    int room() {
        return fragments > MAX_FRAGMENTS / 2 ? 0 : MAX_FRAGMENTS - fragments;
    }

    void add(ChangeTask task) {
        tasks.add(task);
        count(task, 1);
        weightWhenFilled = weight;
    }

    /** Takes back the work of a reader that failed. */
    void putBack(List<LanceSplit> splits) {
        List<ChangeTask> all = new ArrayList<>();
        splits.forEach(split -> all.addAll(split.tasks()));
        all.forEach(task -> count(task, 1));
        all.addAll(tasks);
        all.sort(Comparator.comparingLong(ChangeTask::version));
        tasks.clear();
        tasks.addAll(all);
    }

    /**
     * Takes the next tasks, up to one reader's share. It never mixes a first scan with later changes. Shares shrink with
     * the queue, so that the readers finish together, but only when no more tasks are about to follow.
     */
    List<ChangeTask> take(int readers, long maxBytes, boolean moreFollow) {
        long floor = weight - Math.min(maxBytes, (moreFollow ? weightWhenFilled : weight) / readers);
        boolean fullScan = first().commit().isFullScan();
        List<ChangeTask> taken = new ArrayList<>();
        do {
            taken.add(tasks.element());
            count(tasks.remove(), -1);
        } while (!isEmpty() && first().commit().isFullScan() == fullScan && weight - first().weight() >= floor);
        return taken;
    }

    private void count(ChangeTask task, int sign) {
        weight += sign * task.weight();
        fragments += sign * task.fragmentCount();
    }

    /** Whether each of so many readers can still get this much. */
    boolean isEnoughFor(int readers, long bytes) {
        return weight / readers >= bytes;
    }

    ChangeTask first() {
        return tasks.element();
    }

    boolean isEmpty() {
        return tasks.isEmpty();
    }

    int fragments() {
        return fragments;
    }

    List<ChangeTask> snapshot() {
        return List.copyOf(tasks);
    }
}
