package io.flinklance.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What tests need from outside. Without it a test is skipped, or fails in CI. */
public final class Installed {
    private Installed() {}

    public static Path flink() {
        return fromEnvironment("FLINK_DISTRIBUTION", "flink");
    }

    public static Path kafka() {
        return fromEnvironment("KAFKA_JARS", "kafka");
    }

    /** A built checkout of the first release. */
    public static Path firstRelease() {
        return fromEnvironment("RELEASED_HOME", "released");
    }

    /** The jar that users deploy. */
    public static Path bundle() throws IOException {
        return bundleOf("flink-lance-sql");
    }

    /** The jar that users of Azure deploy beside it. */
    public static Path azureBundle() throws IOException {
        return bundleOf("flink-lance-azure");
    }

    private static Path bundleOf(String module) throws IOException {
        Path target = ChildProcess.PROJECT.resolve(module).resolve("target");
        List<Path> jars = Files.isDirectory(target) ? files(target, ".*-bundle\\.jar") : List.of();
        require(jars.size() == 1, "run mvn verify, which builds the bundle first");
        return jars.get(0);
    }

    public static List<Path> files(Path directory, String namePattern) throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.filter(file -> file.getFileName().toString().matches(namePattern))
                    .sorted()
                    .toList();
        }
    }

    private static Path fromEnvironment(String variable, String installer) {
        String value = System.getenv(variable);
        require(value != null, "run eval \"$(.ci/install-" + installer + ")\" first");
        return Path.of(value);
    }

    private static void require(boolean present, String remedy) {
        assertThat(present || !Boolean.parseBoolean(System.getenv("CI")))
                .as(remedy)
                .isTrue();
        assumeTrue(present, remedy);
    }
}
