import io.flinklance.LanceException;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import io.flinklance.table.TableChanges;
import io.flinklance.table.TableVersion;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Runs on the first release's jars, holds one table open, and answers each line of its input with one line. */
public final class ReleasedHandle {
    private static LanceTable table;

    public static void main(String[] args) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            String[] words = line.split(" ", 2);
            try (BufferAllocator allocator = new RootAllocator()) {
                System.out.println("ok " + run(words[0], words[words.length - 1], allocator));
            } catch (LanceException e) {
                System.out.println(
                        e.getClass().getSimpleName() + " " + e.getMessage().replace('\n', ' '));
            }
        }
    }

    private static Object run(String command, String argument, BufferAllocator allocator) {
        try (VectorSchemaRoot row = VectorSchemaRoot.of(new BigIntVector("id", allocator))) {
            return switch (command) {
                case "open" -> (table = LanceTable.open(argument)).uri();
                case "create" -> LanceTable.create(table.uri(), holding(row, argument));
                case "rows" -> rows(table.latest());
                case "version" -> rows(table.checkout(Long.parseLong(argument)));
                case "changes" -> changes(Long.parseLong(argument));
                case "append" -> table.append(holding(row, argument));
                case "overwrite" -> table.overwrite(holding(row, argument));
                case "drop" -> table.dropColumns(List.of(argument));
                case "restore" -> table.restore(Long.parseLong(argument));
                case "group" -> table.group(argument);
                case "ungroup" -> table.ungroup();
                case "publish" -> table.maintenance().publish(argument);
                case "compact" -> table.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
                case "verify" -> table.maintenance().verify(true, Progress.NONE).problems();
                case "expire" -> expire(Integer.parseInt(argument));
                default -> throw new IllegalArgumentException(command);
            };
        }
    }

    private static RowBatches holding(VectorSchemaRoot row, String id) {
        ((BigIntVector) row.getVector(0)).setSafe(0, Long.parseLong(id));
        row.setRowCount(1);
        return RowBatches.of(row);
    }

    private static int expire(int keep) {
        Retention retention = Retention.of(keep, null).withOrphanAge(Duration.ZERO);
        return table.maintenance()
                .expire(retention, false, Progress.NONE)
                .versions()
                .size();
    }

    private static int changes(long from) {
        try (TableChanges changes = table.changes(from, Long.MAX_VALUE)) {
            int batches = 0;
            while (changes.next() != null) {
                batches++;
            }
            return batches;
        }
    }

    private static List<List<Object>> rows(TableVersion version) {
        List<List<Object>> rows = new ArrayList<>();
        try (RowBatches scan = version.scan()) {
            for (VectorSchemaRoot batch = scan.next(); batch != null; batch = scan.next()) {
                for (int row = 0; row < batch.getRowCount(); row++) {
                    List<Object> values = new ArrayList<>();
                    for (int column = 0; column < batch.getFieldVectors().size(); column++) {
                        values.add(batch.getVector(column).getObject(row));
                    }
                    rows.add(values);
                }
            }
        }
        return rows;
    }
}
