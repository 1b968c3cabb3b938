package io.flinklance.cli.internal.command;

import io.flinklance.cli.internal.output.Destination;
import io.flinklance.cli.internal.output.Format;
import io.flinklance.cli.internal.output.StandardOutput;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The options of every command that prints rows. */
final class OutputOptions {
    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description = "table (the default), jsonl, or arrow (an Arrow IPC file).")
    Format format = Format.TABLE;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Write to this file instead of standard output.")
    @Nullable
    Path file;

    @CommandLine.Spec(CommandLine.Spec.Target.MIXEE)
    CommandLine.Model.CommandSpec spec;

    Destination open() {
        OutputStream out = ((RootCommand) spec.root().userObject()).out;
        return new Destination(
                format,
                () -> file == null ? new StandardOutput(out) : Files.newOutputStream(file),
                spec.commandLine().getErr());
    }
}
