package io.flinklance.source;

import io.flinklance.source.internal.runtime.ScanSource;

/**
 * Reads a Lance table and, unless it is bounded, follows its changes. Each record's timestamp is its commit time.
 *
 * <pre>{@code
 * LanceSource<Row> source = LanceSource.builder("/data/events").columns("id", "text").buildRows();
 * env.fromSource(source, WatermarkStrategy.noWatermarks(), "events");
 * }</pre>
 *
 * @param <T> the type of the records
 */
public final class LanceSource<T> extends ScanSource<T> {
    private static final long serialVersionUID = 1L;

    LanceSource(Spec<T> spec) {
        super(spec);
    }

    /** Starts a source for the table at a plain path or a {@code file:}, {@code s3:} or {@code az:} URI. */
    public static LanceSourceBuilder builder(String path) {
        return new LanceSourceBuilder(path);
    }
}
