package io.flinklance.sink.internal.commit;

import io.flinklance.CorruptDataException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps markers in the table's config, which every Lance writer hands on to the next version.
 *
 * <p>Each kind keeps the markers of the sinks that committed last, so that many short jobs cannot
 * push out a stream that is idle. A second entry lists where the sink's earlier sessions ended, newest first: a
 * savepoint holds its own rows as pending, and only that list can still show them committed.
 */
enum Markers {
    /** These sinks commit at checkpoints. */
    STREAMS("flink-lance.stream"),
    /** These sinks commit once, at the end of their input. */
    ONE_SHOT("flink-lance.load");

    static final int KEPT = 100;

    /** The table remembers this many earlier sessions of each sink. */
    static final int KEPT_SESSIONS = 32;

    /** A marker holds the revision of this form, the session, the sequence and the table version. */
    private static final Pattern FORM = Pattern.compile("1:([0-9a-f]{1,16}):(\\d{1,18}):(\\d{1,18})");

    private final String prefix;
    private final String sessionsPrefix;
    private final String droppedKey;

    Markers(String name) {
        this.prefix = name + ".";
        this.sessionsPrefix = name + "-runs.";
        this.droppedKey = name + "-dropped";
    }

    @Nullable
    Marker find(Map<String, String> config, String sinkId) {
        return config.containsKey(prefix + sinkId) ? parse(config, prefix + sinkId) : null;
    }

    /** Tells whether the sink's marker, or the last one of an earlier session, proves that the commit was made. */
    boolean shows(Map<String, String> config, String sinkId, CommitId commit) {
        return Stream.concat(earlierSessions(config, sinkId).stream(), Stream.ofNullable(find(config, sinkId)))
                .anyMatch(marker -> marker.commit().covers(commit));
    }

    private List<Marker> earlierSessions(Map<String, String> config, String sinkId) {
        String key = sessionsPrefix + sinkId;
        return Stream.ofNullable(config.get(key))
                .flatMap(list -> Arrays.stream(list.split(",")))
                .map(text -> parse(key, text))
                .toList();
    }

    /** Whether a marker that was written in this version or later may have been dropped for room. */
    boolean mayHaveDropped(Map<String, String> config, long version) {
        return config.containsKey(droppedKey) && parse(config, droppedKey).version() >= version;
    }

    void write(Map<String, String> current, BiConsumer<String, @Nullable String> edit, String sinkId, Marker marker) {
        Map<String, String> config = Map.copyOf(current);
        edit.accept(prefix + sinkId, format(marker));
        Marker before = find(config, sinkId);
        if (before != null) {
            if (before.commit().session() != marker.commit().session()) {
                edit.accept(
                        sessionsPrefix + sinkId,
                        Stream.concat(Stream.of(before), earlierSessions(config, sinkId).stream())
                                .limit(KEPT_SESSIONS)
                                .map(Markers::format)
                                .collect(Collectors.joining(",")));
            }
            return;
        }
        List<String> others = config.keySet().stream()
                .filter(key -> key.startsWith(prefix))
                .sorted(Comparator.comparingLong(key -> parse(config, key).version()))
                .toList();
        for (String oldest : others.subList(0, Math.max(0, others.size() + 1 - KEPT))) {
            edit.accept(oldest, null);
            edit.accept(sessionsPrefix + oldest.substring(prefix.length()), null);
            edit.accept(droppedKey, format(parse(config, oldest)));
        }
    }

    private static String format(Marker marker) {
        CommitId commit = marker.commit();
        return "1:" + Long.toHexString(commit.session()) + ":" + commit.sequence() + ":" + marker.version();
    }

    private static Marker parse(Map<String, String> config, String key) {
        return parse(key, config.getOrDefault(key, ""));
    }

    private static Marker parse(String key, String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            throw new CorruptDataException("The table's config entry '" + key + "' = '" + text
                    + "' is not a sink marker that this release can read. It was edited, or a newer release wrote it.");
        }
        CommitId commit = new CommitId(Long.parseUnsignedLong(parts.group(1), 16), Long.parseLong(parts.group(2)));
        return new Marker(commit, Long.parseLong(parts.group(3)));
    }
}
