package io.flinklance.cli.internal;

import io.flinklance.cli.internal.command.RootCommand;
import io.flinklance.cli.internal.output.FailureText;
import io.flinklance.cli.internal.output.StandardOutput;
import io.flinklance.common.internal.Durations;
import io.flinklance.source.internal.PointsInTime;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.function.Function;
import picocli.CommandLine;

/** Runs one command. The exit code is 0 on success, 1 on failure and 2 on wrong usage. */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        // The logger reads these once, so they must be set before any class that logs is loaded.
        boolean verbose = isVerbose(args);
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", verbose ? "info" : "off");
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.log.io.flinklance", verbose ? "info" : "warn");
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.showThreadName", String.valueOf(verbose));
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.showLogName", String.valueOf(verbose));
        // System.out would swallow a full disk or a closed pipe.
        System.exit(run(new FileOutputStream(FileDescriptor.out), System.err, args));
    }

    public static int run(OutputStream out, OutputStream err, String... args) {
        PrintWriter text = new PrintWriter(out, true, StandardCharsets.UTF_8);
        PrintWriter log = new PrintWriter(err, true, StandardCharsets.UTF_8);
        try {
            return new CommandLine(new RootCommand(out))
                    .setOut(text)
                    .setErr(log)
                    .setCaseInsensitiveEnumValuesAllowed(true)
                    .setExpandAtFiles(false)
                    .registerConverter(Duration.class, converter(Durations::parseAge))
                    .registerConverter(
                            Instant.class, converter(time -> PointsInTime.parse(time, ZoneId.systemDefault())))
                    .setParameterExceptionHandler((wrong, unused) -> wrongUsage(wrong, log))
                    .setExecutionExceptionHandler((failure, command, parsed) -> failed(failure, log, args))
                    .execute(args);
        } catch (Error failure) {
            // Flink's planner throws errors too, and after an uncaught one its threads would keep the process alive.
            return failed(failure, log, args);
        } finally {
            text.flush();
        }
    }

    /** Picocli shows only the message of its own exception, and the Java class of any other. */
    private static <T> CommandLine.ITypeConverter<T> converter(Function<String, T> parser) {
        return text -> {
            try {
                return parser.apply(text);
            } catch (IllegalArgumentException e) {
                throw new CommandLine.TypeConversionException(e.getMessage());
            }
        };
    }

    private static int wrongUsage(CommandLine.ParameterException wrong, PrintWriter log) {
        log.println("flink-lance: " + wrong.getMessage());
        CommandLine.UnmatchedArgumentException.printSuggestions(wrong, log);
        log.println("See '" + wrong.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
        return CommandLine.ExitCode.USAGE;
    }

    private static int failed(Throwable failure, PrintWriter log, String[] args) {
        if (StandardOutput.readerLeft(failure)) {
            // The reader of standard output has all that it wants, as with "| head".
            return CommandLine.ExitCode.OK;
        }
        if (isVerbose(args)) {
            failure.printStackTrace(log);
        }
        log.println("flink-lance: " + FailureText.describe(failure));
        return CommandLine.ExitCode.SOFTWARE;
    }

    private static boolean isVerbose(String[] args) {
        return List.of(args).contains(RootCommand.VERBOSE);
    }
}
