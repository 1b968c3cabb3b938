package io.flinklance.cli.internal.command;

import io.flinklance.cli.internal.output.FailureText;
import io.flinklance.internal.connector.OpenTable;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** A command that succeeds unless it throws. */
abstract class BaseCommand implements Callable<Integer> {
    @CommandLine.Spec
    CommandSpec spec;

    abstract void run() throws Exception;

    @Override
    public final Integer call() throws Exception {
        run();
        return CommandLine.ExitCode.OK;
    }

    final PrintWriter out() {
        return spec.commandLine().getOut();
    }

    final PrintWriter log() {
        return spec.commandLine().getErr();
    }

    final CommandLine.ParameterException wrongUsage(String problem) {
        return new CommandLine.ParameterException(spec.commandLine(), problem);
    }

    final void requireGroupSpec(@Nullable String text) {
        try {
            if (text != null) {
                OpenTable.checkColumnGroups(text);
            }
        } catch (IllegalArgumentException e) {
            throw wrongUsage(FailureText.describe(e));
        }
    }

    final void requireAtLeast(long least, String option, @Nullable Number value) {
        if (value != null && value.longValue() < least) {
            throw wrongUsage(option + " must be at least " + least + ", not " + value + ".");
        }
    }
}
