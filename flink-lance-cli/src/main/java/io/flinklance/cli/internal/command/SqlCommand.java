package io.flinklance.cli.internal.command;

import io.flinklance.LanceException;
import io.flinklance.cli.internal.output.Destination;
import io.flinklance.cli.internal.script.ScriptRunner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "sql", description = "Run a Flink SQL script on an embedded Flink.")
final class SqlCommand extends BaseCommand {
    @Option(
            names = {"-f", "--file"},
            required = true,
            paramLabel = "FILE",
            description = "The script, or - for standard input.")
    Path script;

    @Option(names = "-D", paramLabel = "KEY=VALUE", description = "A Flink setting, as with SET. Repeatable.")
    Map<String, String> settings = new HashMap<>();

    @Mixin
    OutputOptions outputOptions;

    @Override
    void run() throws IOException {
        if (Files.isDirectory(script)) {
            throw new LanceException(script + " is a directory, not a script.");
        }
        byte[] text = script.toString().equals("-") ? System.in.readAllBytes() : Files.readAllBytes(script);
        try (Destination output = outputOptions.open()) {
            ScriptRunner.run(text, settings, output);
        }
    }
}
