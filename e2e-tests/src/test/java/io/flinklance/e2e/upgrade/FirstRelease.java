package io.flinklance.e2e.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.e2e.ChildProcess;
import io.flinklance.e2e.Installed;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The first release's table API in a process of its own. {@code ReleasedHandle.java} lists the commands. */
final class FirstRelease implements AutoCloseable {
    private final Process process;
    private final Path errors;
    private final Writer commands;
    private final BufferedReader answers;

    FirstRelease(Path directory) throws IOException {
        errors = Files.createTempFile(directory, "released", ".err");
        Path source = ChildProcess.PROJECT.resolve("e2e-tests/src/test/resources/ReleasedHandle.java");
        process = new ProcessBuilder(
                        ChildProcess.jdkTool("java"),
                        "-XX:TieredStopAtLevel=1",
                        ChildProcess.OPEN_NIO,
                        "-cp",
                        classPath(),
                        source.toString())
                .redirectError(errors.toFile())
                .start();
        commands = process.outputWriter(UTF_8);
        answers = process.inputReader(UTF_8);
    }

    /** Starts its command line. */
    static ChildProcess command(Path directory, String... arguments) throws IOException {
        List<String> words = new ArrayList<>(List.of(
                ChildProcess.OPEN_NIO,
                "--add-opens=java.base/java.util=ALL-UNNAMED",
                "io.flinklance.cli.internal.Main"));
        words.addAll(List.of(arguments));
        return ChildProcess.java(directory, classPath(), words.toArray(String[]::new));
    }

    private static String classPath() throws IOException {
        Path built = Installed.firstRelease().resolve("flink-lance-cli/target");
        return built.resolve("flink-lance-cli.jar") + ":" + Files.readString(built.resolve("classpath.txt"));
    }

    /** Returns "ok" and the result, or the class and the message of the release's own exception. */
    String ask(String command) throws IOException {
        commands.write(command + "\n");
        commands.flush();
        String answer = answers.readLine();
        assertThat(answer).as(Files.readString(errors)).isNotNull();
        return answer;
    }

    /** Returns the result of a command that must succeed. */
    String run(String command) throws IOException {
        String answer = ask(command);
        assertThat(answer).as(command).startsWith("ok ");
        return answer.substring("ok ".length());
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
