package io.flinklance.cli.internal.command;

import io.flinklance.cli.internal.demo.Demo;
import io.flinklance.cli.internal.script.TemporaryFolder;
import java.nio.file.Files;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "demo", description = "Run the main job, end to end, on an embedded Flink in a temporary folder.")
final class DemoCommand extends BaseCommand {
    private static final String FOLDER_PREFIX = "flink-lance-demo";

    @Option(names = "--keep", description = "Leave the table behind, to try the other commands on.")
    boolean keep;

    @Override
    void run() throws Exception {
        if (keep) {
            Demo.run(Files.createTempDirectory(FOLDER_PREFIX), out());
            return;
        }
        try (TemporaryFolder folder = new TemporaryFolder(FOLDER_PREFIX)) {
            Demo.run(folder.path(), out());
        }
    }
}
