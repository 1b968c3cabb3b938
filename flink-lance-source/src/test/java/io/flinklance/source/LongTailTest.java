package io.flinklance.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.Tables;
import java.lang.reflect.Field;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.metrics.groups.AbstractMetricGroup;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.data.RowData;
import org.junit.jupiter.api.Test;

class LongTailTest extends JobTestBase {
    private static final AtomicInteger ROWS = new AtomicInteger();
    private static volatile MetricGroup sourceMetrics;

    @Test
    void theMetricGroupsOfSplitsDoNotGrowWithTheVersions() throws Exception {
        try (TableHandle table = Tables.handle(directory)) {
            Tables.append(table, "id int64", Tables.longs(0, 1, 1));
            StreamExecutionEnvironment env = environment(1);
            env.fromSource(
                            LanceSource.builder(directory.toString())
                                    .pollInterval(POLL)
                                    .buildRowData(),
                            WatermarkStrategy.<RowData>forMonotonousTimestamps().withTimestampAssigner(context -> {
                                sourceMetrics = context.getMetricGroup();
                                return (row, committed) -> ROWS.incrementAndGet();
                            }),
                            "t")
                    .sinkTo(new DiscardingSink<>());
            JobClient job = start(env);

            for (int version = 1; version <= 20; version++) {
                int rows = version;
                await(job, "version " + version, () -> ROWS.get() >= rows);
                Tables.append(table, "id int64", Tables.longs(version, version + 1, 1));
            }

            // Flink lists a group's children nowhere, and never drops one.
            Field children = AbstractMetricGroup.class.getDeclaredField("groups");
            children.setAccessible(true);
            assertThat((Map<?, ?>) children.get(sourceMetrics.addGroup("split")))
                    .hasSizeLessThan(5);
        }
    }
}
