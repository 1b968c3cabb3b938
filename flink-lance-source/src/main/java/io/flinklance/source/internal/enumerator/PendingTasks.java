package io.flinklance.source.internal.enumerator;

import io.flinklance.internal.table.changes.Change;
import io.flinklance.source.internal.LanceSplit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;

/** Planned work that no reader has yet, in commit order. */
final class PendingTasks {
    /** Opening a fragment costs about as much as reading this many bytes. It also bounds the fragments in a split. */
    private static final long OPEN_COST_BYTES = 256 << 10;

    private final Deque<LanceSplit.Task> tasks = new ArrayDeque<>();
    private long weight;
    private int fragments;

    void add(LanceSplit.Task task) {
        tasks.add(task);
        count(task, 1);
    }

    /** Takes back the work of a reader that failed. */
    void putBack(List<LanceSplit> splits) {
        List<LanceSplit.Task> returned =
                splits.stream().flatMap(split -> split.tasks().stream()).toList();
        returned.forEach(task -> count(task, 1));
        List<LanceSplit.Task> all = Stream.concat(returned.stream(), tasks.stream())
                .sorted(Comparator.comparingLong(LanceSplit.Task::version))
                .toList();
        tasks.clear();
        tasks.addAll(all);
    }

    /** The next tasks, up to one reader's share. Never mixes a first scan with later changes. */
    List<LanceSplit.Task> take(int readers, long maxBytes) {
        long floor = weight - Math.min(maxBytes, weight / readers);
        boolean whole = first().commit().isFullScan();
        List<LanceSplit.Task> taken = new ArrayList<>();
        do {
            taken.add(tasks.element());
            count(tasks.remove(), -1);
        } while (!isEmpty() && first().commit().isFullScan() == whole && weight - weightOf(first()) >= floor);
        return taken;
    }

    private void count(LanceSplit.Task task, int sign) {
        weight += sign * weightOf(task.change());
        fragments += sign * task.change().ranges().size();
    }

    private static long weightOf(Change change) {
        return change.estimatedBytes() + OPEN_COST_BYTES * change.ranges().size();
    }

    Change first() {
        return tasks.element().change();
    }

    boolean isEmpty() {
        return tasks.isEmpty();
    }

    /** The size of the state goes with this. */
    int fragments() {
        return fragments;
    }

    List<LanceSplit.Task> snapshot() {
        return List.copyOf(tasks);
    }
}
