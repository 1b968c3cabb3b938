package io.flinklance.benchmarks.wide;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FileLayout;
import io.flinklance.internal.table.manifest.Fragment;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.lance.CommitBuilder;
import org.lance.Dataset;
import org.lance.FragmentMetadata;
import org.lance.ReadOptions;
import org.lance.Transaction;
import org.lance.Version;
import org.lance.ipc.LanceScanner;
import org.lance.ipc.ScanOptions;
import org.lance.operation.Append;
import org.lance.schema.SqlExpressions;

/** The actions on lance-core, through a handle that stays open. */
final class StockClient implements Client {
    private final BufferAllocator allocator = Allocators.create();
    private final String path;
    private Dataset dataset;

    StockClient(String path) {
        this.path = path;
        this.dataset = Dataset.open().allocator(allocator).uri(path).build();
    }

    @Override
    public void append(List<Fragment> fragments) {
        Append append = Append.builder()
                .fragments(fragments.stream().map(StockClient::describe).toList())
                .build();
        try (Dataset before = dataset;
                Transaction transaction = new Transaction.Builder()
                        .readVersion(before.version())
                        .operation(append)
                        .build()) {
            dataset = new CommitBuilder(before).execute(transaction);
        }
    }

    private static FragmentMetadata describe(Fragment fragment) {
        DataFile file = fragment.rootFiles().get(0);
        FileLayout layout = file.layout();
        int[] columns = IntStream.range(0, layout.size()).map(layout::column).toArray();
        org.lance.fragment.DataFile entry = new org.lance.fragment.DataFile(
                file.path(),
                layout.fieldIds().toArray(),
                columns,
                layout.major(),
                layout.minor(),
                file.sizeBytes(),
                null);
        return new FragmentMetadata(0, List.of(entry), fragment.physicalRows(), null, null);
    }

    @Override
    public void addComputedColumn(String name) {
        dataset.addColumns(
                new SqlExpressions.Builder().withExpression(name, "c0 + 1").build(), Optional.empty());
    }

    @Override
    public void addNullColumn(String name) {
        dataset.addColumns(OurClient.column(name));
    }

    @Override
    public long catchUp() {
        dataset.checkoutLatest();
        return dataset.version();
    }

    @Override
    public long query(String column) {
        return query(dataset, column);
    }

    @Override
    public long openAndQuery(long version, String column) {
        ReadOptions options = new ReadOptions.Builder().setVersion(version).build();
        try (Dataset fresh = Dataset.open()
                .allocator(allocator)
                .uri(path)
                .readOptions(options)
                .build()) {
            return query(fresh, column);
        }
    }

    private static long query(Dataset version, String column) {
        long sum = 0;
        try (LanceScanner scanner = version.newScan(new ScanOptions.Builder()
                        .columns(List.of(column))
                        .limit(QUERY_ROWS)
                        .build());
                ArrowReader batches = scanner.scanBatches()) {
            while (batches.loadNextBatch()) {
                sum += Client.sum(batches.getVectorSchemaRoot(), QUERY_ROWS);
            }
        } catch (Exception e) {
            throw new IllegalStateException("lance-core failed to scan", e);
        }
        return sum;
    }

    @Override
    public List<Instant> newestTimes(int count) {
        try (Dataset fresh = Dataset.open().allocator(allocator).uri(path).build()) {
            return fresh.listVersions().stream()
                    .sorted(Comparator.comparingLong(Version::getId).reversed())
                    .limit(count)
                    .map(version -> version.getDataTime().toInstant())
                    .toList();
        }
    }

    @Override
    public long manifestsRead(String prefix) {
        return -1;
    }

    @Override
    public void close() {
        dataset.close();
        allocator.close();
    }
}
