package io.flinklance.benchmarks.remote;

import static io.flinklance.benchmarks.remote.Fixtures.ALLOCATOR;
import static io.flinklance.benchmarks.remote.Fixtures.SCHEMA;

import io.flinklance.benchmarks.proxy.Meter;
import io.flinklance.benchmarks.proxy.Traffic;
import io.flinklance.benchmarks.remote.Fixtures.Digest;
import io.flinklance.internal.connector.CommitReport;
import io.flinklance.internal.connector.MutationWriter;
import io.flinklance.internal.connector.WriteCommitter;
import io.flinklance.internal.connector.WriteResult;
import io.flinklance.internal.connector.model.RowTargets;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.table.commit.Committer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.roaringbitmap.RoaringBitmap;

/** The commits of an upsert sink to a table of many fragments, each of which has a deletion file. */
final class UpsertCases implements AutoCloseable {
    static final int FRAGMENTS = 500;
    static final int ROWS = 1000;

    static final String LOST_RACES = "lost races";
    static final String EXTRA_REQUESTS = "extra requests";
    static final String FILES_REDONE = "files redone";
    static final String TOUCHED_BY_RIVAL = "touched by the rival";

    /** Each commit takes the next rows of every fragment. The first ones are deleted from the start. */
    private static final int ROWS_PER_COMMIT = 10;

    private final Meter meter;
    private final Fixtures fixtures;
    private final String uri;
    private final SinkTask writer;
    private final SinkTask task;
    private final WriteCommitter committer;
    private final Map<Long, Long> expected = new HashMap<>();
    private int commits;
    private long nextId = (long) FRAGMENTS * ROWS;
    private int requestsWithoutRival;

    UpsertCases(Meter meter, Fixtures fixtures) {
        this.meter = meter;
        this.fixtures = fixtures;
        this.uri = fixtures.upload(table -> {
            fixtures.create(table, FRAGMENTS, ROWS);
            new Committer(table)
                    .commit(draft -> LongStream.range(0, FRAGMENTS)
                            .forEach(id -> draft.delete(id, RoaringBitmap.bitmapOfRange(0, ROWS_PER_COMMIT))));
        });
        LongStream.range(0, nextId)
                .filter(id -> id % ROWS >= ROWS_PER_COMMIT)
                .forEach(id -> expected.put(id, Fixtures.firstValue(id)));
        this.writer = new SinkTask(uri, meter.direct(), SCHEMA);
        this.task = new SinkTask(uri, meter.delayed(), SCHEMA);
        this.committer = WriteCommitter.ofUpserts(task.table(), SinkTask.INDEX_DIRECTORY, ALLOCATOR);
    }

    /** A committer's first commit builds its key index. This one changes a single fragment, and must come first. */
    void buildIndex() throws Exception {
        List<WriteResult> results = write(1);
        meter.time(() -> SinkTask.commit(committer, results));
        checkRows();
    }

    void commitAlone() throws Exception {
        requireIndex();
        List<WriteResult> results = write(FRAGMENTS);
        requestsWithoutRival =
                meter.time(() -> SinkTask.commit(committer, results)).requests();
        checkRows();
    }

    /** The rival's first commit starts with ours and is the shorter, so ours loses at least that race. */
    void commitBeside(Rival.Kind kind) throws Exception {
        if (requestsWithoutRival == 0) {
            requireIndex();
            List<WriteResult> results = write(FRAGMENTS);
            requestsWithoutRival =
                    meter.count(() -> SinkTask.commit(committer, results)).requests();
        }
        Traffic traffic;
        Rival rival = new Rival(kind, uri, meter.newProxy(), nextId);
        try (rival) {
            // The rival has made a commit to warm up, which this takes into the index.
            SinkTask.commit(committer, write(1));
            List<WriteResult> results = write(FRAGMENTS);
            rival.start();
            traffic = meter.time(() -> {
                CommitReport report = SinkTask.commit(committer, results);
                meter.report(LOST_RACES, report.retries());
            });
        }
        meter.report(EXTRA_REQUESTS, traffic.requests() - requestsWithoutRival);
        meter.report(FILES_REDONE, (double) (traffic.requests("PUT", "/_deletions/") - FRAGMENTS));
        meter.report(TOUCHED_BY_RIVAL, rival.deleted().size());
        LongStream.range(nextId, rival.nextId()).forEach(id -> expected.put(id, Fixtures.firstValue(id)));
        rival.deleted().forEach(expected::remove);
        nextId = rival.nextId();
        checkRows();
    }

    private void requireIndex() throws InterruptedException {
        if (commits == 0) {
            SinkTask.commit(committer, write(1));
        }
    }

    private List<WriteResult> write(int fragments) {
        long first = (long) ++commits * ROWS_PER_COMMIT;
        long[] ids = LongStream.range(0, fragments)
                .flatMap(fragment -> LongStream.range(0, ROWS_PER_COMMIT).map(row -> fragment * ROWS + first + row))
                .toArray();
        LongStream.of(ids).forEach(id -> expected.put(id, -id));
        List<String> key = List.of("id");
        try (MutationWriter out = MutationWriter.ofUpserts(writer.table(), FileVersion.V2_2, ALLOCATOR);
                VectorSchemaRoot batch = Fixtures.batch(ids, id -> -id)) {
            out.write(
                    List.of(new MutationWriter.TargetedRows(writer.match(SCHEMA), batch, key, new RowTargets(), false)),
                    new int[ids.length],
                    writer.match(SCHEMA.select(key)));
            return List.of(out.finish());
        }
    }

    private void checkRows() {
        Digest digest = Digest.EMPTY;
        for (Map.Entry<Long, Long> row : expected.entrySet()) {
            digest = digest.with(row.getKey(), row.getValue());
        }
        fixtures.checkRows(uri, digest);
    }

    @Override
    public void close() {
        try (writer;
                task) {
            committer.close();
        }
    }
}
