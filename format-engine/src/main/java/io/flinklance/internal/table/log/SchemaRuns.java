package io.flinklance.internal.table.log;

import io.flinklance.internal.schema.LanceSchema;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** The schemas of the versions seen so far, so that tracing a column loads no manifest twice. */
public final class SchemaRuns {
    private static final int MAX_RUNS = 64;

    /** Consecutive versions with one schema. */
    public record Run(long first, long last, LanceSchema schema) {}

    private final NavigableMap<Long, Run> byFirst = new TreeMap<>();

    public synchronized Optional<Run> covering(long version) {
        return Optional.ofNullable(byFirst.floorEntry(version))
                .map(Map.Entry::getValue)
                .filter(r -> r.last() >= version);
    }

    synchronized void note(long version, LanceSchema schema) {
        if (covering(version).isPresent()) {
            return;
        }
        long first = covering(version - 1)
                .filter(run -> run.schema().equals(schema))
                .map(Run::first)
                .orElse(version);
        long last = version;
        Run next = byFirst.get(version + 1);
        if (next != null && next.schema().equals(schema)) {
            byFirst.remove(next.first());
            last = next.last();
        }
        byFirst.put(first, new Run(first, last, schema));
        if (byFirst.size() > MAX_RUNS) {
            byFirst.pollFirstEntry();
        }
    }

    synchronized void clear() {
        byFirst.clear();
    }
}
