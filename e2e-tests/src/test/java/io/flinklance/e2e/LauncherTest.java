package io.flinklance.e2e;

import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.cli.internal.Main;
import io.flinklance.testing.Azurite;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.StockLance;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LauncherTest {
    @TempDir
    Path folder;

    @Test
    @FullSuite
    void runsThroughALinkWithAccentsUnderThePosixLocale() throws Exception {
        Installed.bundle();
        Files.createSymbolicLink(folder.resolve("link"), ChildProcess.PROJECT.resolve("bin/flink-lance"));
        // The names pass through a shell, since this JVM's own locale may have no accents.
        Files.writeString(folder.resolve("run.sh"), """
                set -e
                cat > 'mon été.sql' <<SQL
                CREATE TABLE t (s STRING) WITH ('connector' = 'lance', 'path' = 'données à moi');
                INSERT INTO t VALUES ('é')
                SQL
                ./link sql -f 'mon été.sql'
                ./link scan 'données à moi' --format jsonl -o 'résultat.jsonl'
                cat 'résultat.jsonl'
                rm -r 'mon été.sql' 'données à moi' 'résultat.jsonl'
                """);
        try (ChildProcess shell = new ChildProcess(folder, Map.of("LC_ALL", "POSIX"), List.of("bash", "run.sh"))) {
            assertThat(shell.awaitSuccess()).isEqualTo("{\"s\":\"é\"}\n");
            assertThat(shell.err()).isEmpty();
        }
    }

    @Test
    @FullSuite
    void importReadsStandardInput() throws Exception {
        Installed.bundle();
        StockLance.at(folder.resolve("t")).create("id int32", List.of(row(1), row(2)));
        String launcher = ChildProcess.PROJECT.resolve("bin/flink-lance").toString();
        String script = "\"$0\" scan t --format arrow -o rows && \"$0\" import - copy < rows";

        try (ChildProcess shell = new ChildProcess(folder, Map.of(), List.of("bash", "-c", script, launcher))) {
            shell.awaitSuccess();
        }

        assertThat(StockLance.at(folder.resolve("copy")).rows()).containsExactly(row(1), row(2));
    }

    @Test
    @FullSuite
    void reachesAzureWithLancesEnvironmentVariables() throws Exception {
        Installed.bundle();
        Azurite azurite = Azurite.get();
        String uri = azurite.newUri();
        StockLance.at(uri, azurite.options()).create("id int32", List.of(row(7)));
        Map<String, String> environment = Map.of(
                "AZURE_STORAGE_ENDPOINT",
                azurite.endpoint(),
                "AZURE_STORAGE_ACCOUNT_NAME",
                Azurite.ACCOUNT,
                "AZURE_STORAGE_ACCOUNT_KEY",
                azurite.secret(),
                "AZURE_STORAGE_ALLOW_HTTP",
                "true");
        String launcher = ChildProcess.PROJECT.resolve("bin/flink-lance").toString();
        try (ChildProcess scan =
                new ChildProcess(folder, environment, List.of(launcher, "scan", uri, "--format", "jsonl"))) {
            assertThat(scan.awaitSuccess()).isEqualTo("{\"id\":7}\n");
            assertThat(scan.err()).isEmpty();
        }
    }

    @Test
    void onlyVerboseShowsTheProductsInfoLines() throws Exception {
        for (String table : List.of("quiet", "verbose")) {
            StockLance.at(folder.resolve(table))
                    .create("id int32", List.of(row(1)))
                    .append(List.of(row(2)));
        }
        String classPath = System.getProperty("java.class.path");
        String main = Main.class.getName();
        try (ChildProcess quiet =
                        ChildProcess.java(folder, classPath, ChildProcess.OPEN_NIO, main, "compact", "quiet");
                ChildProcess verbose = ChildProcess.java(
                        folder, classPath, ChildProcess.OPEN_NIO, main, "compact", "verbose", "--verbose")) {
            assertThat(quiet.awaitSuccess() + quiet.err()).doesNotContain("INFO");
            verbose.awaitSuccess();
            assertThat(verbose.err()).containsPattern("INFO io\\.flinklance\\S* - Compacted");
        }
    }

    @Test
    void aJvmWithoutTheFlagThatArrowNeedsIsToldWhichToAdd() throws Exception {
        StockLance.at(folder.resolve("t")).create("id int32", List.of(row(1)));
        try (ChildProcess scan =
                ChildProcess.java(folder, System.getProperty("java.class.path"), Main.class.getName(), "scan", "t")) {
            assertThat(scan.awaitExit()).isEqualTo(1);
            assertThat(scan.err()).contains(ChildProcess.OPEN_NIO);
        }
    }
}
