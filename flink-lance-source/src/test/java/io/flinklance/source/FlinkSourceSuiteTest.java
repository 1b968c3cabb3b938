package io.flinklance.source;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.LocalFlink;
import io.flinklance.testing.Tables;
import java.net.URL;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.testframe.environment.MiniClusterTestEnvironment;
import org.apache.flink.connector.testframe.external.ExternalContextFactory;
import org.apache.flink.connector.testframe.external.ExternalSystemSplitDataWriter;
import org.apache.flink.connector.testframe.external.source.DataStreamSourceExternalContext;
import org.apache.flink.connector.testframe.external.source.TestingSourceSettings;
import org.apache.flink.connector.testframe.junit.annotations.TestContext;
import org.apache.flink.connector.testframe.junit.annotations.TestEnv;
import org.apache.flink.connector.testframe.junit.annotations.TestSemantics;
import org.apache.flink.connector.testframe.testsuites.SourceTestSuiteBase;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.junit.jupiter.api.io.TempDir;

/** Flink's own tests of a source. Each of its splits is a fragment. */
@FullSuite
class FlinkSourceSuiteTest extends SourceTestSuiteBase<String> {
    @TempDir
    static Path directory;

    @TestEnv
    MiniClusterTestEnvironment flink = new MiniClusterTestEnvironment(
            LocalFlink.resource(6, Configuration.fromMap(Map.of("metrics.fetcher.update-interval", "200 ms"))));

    @TestSemantics
    CheckpointingMode[] semantics = {CheckpointingMode.EXACTLY_ONCE};

    @TestContext
    ExternalContextFactory<Table> tables =
            test -> new Table(directory.resolve(UUID.randomUUID().toString()));

    record Table(Path path) implements DataStreamSourceExternalContext<String> {
        @Override
        public Source<String, ?, ?> createSource(TestingSourceSettings settings) {
            LanceSourceBuilder builder = LanceSource.builder(path.toString())
                    .rowType(RowType.of(new LogicalType[] {VarCharType.STRING_TYPE}, new String[] {"text"}))
                    .pollInterval(Duration.ofMillis(50));
            return (settings.getBoundedness() == Boundedness.BOUNDED ? builder.bounded() : builder)
                    .build(row -> row.getFieldAs(0), Types.STRING);
        }

        @Override
        public ExternalSystemSplitDataWriter<String> createSourceSplitDataWriter(TestingSourceSettings settings) {
            return new ExternalSystemSplitDataWriter<>() {
                @Override
                public void writeRecords(List<String> records) {
                    try (TableHandle table = Tables.handle(path)) {
                        Tables.append(
                                table,
                                "text string",
                                records.stream().map(List::of).toList());
                    }
                }

                @Override
                public void close() {}
            };
        }

        @Override
        public List<String> generateTestData(TestingSourceSettings settings, int split, long seed) {
            Random random = new Random(seed);
            return random.longs(100 + random.nextInt(400))
                    .mapToObj(value -> split + "-" + value)
                    .toList();
        }

        @Override
        public TypeInformation<String> getProducedType() {
            return Types.STRING;
        }

        @Override
        public List<URL> getConnectorJarPaths() {
            return List.of();
        }

        @Override
        public void close() {}
    }
}
