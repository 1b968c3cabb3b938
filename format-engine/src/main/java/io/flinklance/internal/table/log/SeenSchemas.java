package io.flinklance.internal.table.log;

import io.flinklance.internal.schema.LanceSchema;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** The schemas of the versions seen so far, so that tracing a column loads no manifest twice. */
public final class SeenSchemas {
    private static final int MAX_SPANS = 64;

    /** These consecutive versions have one schema. */
    private record SchemaSpan(long first, long last, LanceSchema schema) {}

    private final NavigableMap<Long, SchemaSpan> byFirst = new TreeMap<>();

    public synchronized Optional<LanceSchema> of(long version) {
        return covering(version).map(SchemaSpan::schema);
    }

    /** Whether every version in the range was seen, and all with one schema. */
    public synchronized boolean isConstant(long fromInclusive, long toInclusive) {
        return covering(fromInclusive)
                .filter(span -> span.last() >= toInclusive)
                .isPresent();
    }

    private Optional<SchemaSpan> covering(long version) {
        return Optional.ofNullable(byFirst.floorEntry(version))
                .map(Map.Entry::getValue)
                .filter(span -> span.last() >= version);
    }

    synchronized void note(long version, LanceSchema schema) {
        if (covering(version).isPresent()) {
            return;
        }
        long first = covering(version - 1)
                .filter(span -> span.schema().equals(schema))
                .map(SchemaSpan::first)
                .orElse(version);
        long last = version;
        SchemaSpan next = byFirst.get(version + 1);
        if (next != null && next.schema().equals(schema)) {
            byFirst.remove(next.first());
            last = next.last();
        }
        byFirst.put(first, new SchemaSpan(first, last, schema));
        if (byFirst.size() > MAX_SPANS) {
            byFirst.pollFirstEntry();
        }
    }

    synchronized void clear() {
        byFirst.clear();
    }
}
