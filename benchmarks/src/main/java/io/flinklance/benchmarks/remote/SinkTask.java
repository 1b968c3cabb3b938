package io.flinklance.benchmarks.remote;

import io.flinklance.benchmarks.proxy.Bucket;
import io.flinklance.internal.connector.CommitMarker;
import io.flinklance.internal.connector.CommitReport;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.TargetTable;
import io.flinklance.internal.connector.VersionDetails;
import io.flinklance.internal.connector.WriteColumns;
import io.flinklance.internal.connector.WriteCommitter;
import io.flinklance.internal.connector.WriteOptions;
import io.flinklance.internal.connector.WriteResult;
import io.flinklance.internal.connector.model.WriterInput;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.commit.FragmentWriter;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The engine as a subtask of a sink holds it, with the sink's default options and without Flink. */
final class SinkTask implements AutoCloseable {
    static final WriteOptions OPTIONS = new WriteOptions(
            FileVersion.V2_2,
            false,
            null,
            null,
            null,
            FragmentWriter.DEFAULT_MAX_ROWS,
            FragmentWriter.DEFAULT_MAX_BYTES,
            64 << 20,
            true,
            null);
    static final Path INDEX_DIRECTORY = Path.of(System.getProperty("java.io.tmpdir"));

    private final OpenTable handle;
    private final TargetTable table;

    SinkTask(String uri, Bucket bucket, LanceSchema input) {
        this.handle = OpenTable.open(uri, bucket.options());
        this.table = new TargetTable(
                handle, OPTIONS, new WriterInput(Set.copyOf(input.names()), false, 0), Instant.now(), names -> false);
        table.follow(table.newest());
    }

    TargetTable table() {
        return table;
    }

    WriteColumns match(LanceSchema columns) {
        return table.match(table.newest(), columns);
    }

    /** Commits as the sink does when a checkpoint is complete. */
    static CommitReport commit(WriteCommitter committer, List<WriteResult> results) throws InterruptedException {
        return committer.commit(results, new Marker(UUID.randomUUID().toString()), false, false);
    }

    private record Marker(String checkpoint) implements CommitMarker {
        private static final String KEY = "benchmark.checkpoint";

        @Override
        public boolean isIn(@Nullable VersionDetails base) {
            return base != null && checkpoint.equals(base.config().get(KEY));
        }

        @Override
        public void addTo(long version, Map<String, String> config, BiConsumer<String, @Nullable String> edit) {
            edit.accept(KEY, checkpoint);
        }

        @Override
        public Map<String, String> properties() {
            return Map.of();
        }
    }

    @Override
    public void close() {
        handle.close();
    }
}
