package io.flinklance.benchmarks.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * A main class in a JVM of its own, so that one contender's compiled code and garbage never affect another. The child
 * answers with {@link #report}; the rest of its output goes to standard error.
 */
public final class ChildJvm implements AutoCloseable {
    private static final String MARK = "@report ";

    private final String name;
    private final Process process;
    private final BufferedReader output;
    private final PrintWriter input;

    private ChildJvm(String name, Process process) {
        this.name = name;
        this.process = process;
        this.output = process.inputReader(UTF_8);
        this.input = new PrintWriter(process.outputWriter(UTF_8), true);
    }

    /** The child gets this JVM's class path, system properties and opened modules, and then the given options. */
    public static ChildJvm start(Class<?> main, List<String> jvmOptions, List<String> args) {
        return start(main, jvmOptions, args, environment -> {});
    }

    /** @param editEnvironment gets the variables that the child would inherit */
    public static ChildJvm start(
            Class<?> main, List<String> jvmOptions, List<String> args, Consumer<Map<String, String>> editEnvironment) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(option -> option.startsWith("--add-opens") || option.startsWith("-D"))
                .forEach(command::add);
        command.addAll(jvmOptions);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(args);
        try {
            ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
            editEnvironment.accept(builder.environment());
            Process process = builder.start();
            return new ChildJvm(main.getSimpleName() + " " + String.join(" ", args), process);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs a child to its end. Returns what it reported, by key, in order. */
    public static Map<String, List<Double>> run(Class<?> main, List<String> jvmOptions, List<String> args) {
        try (ChildJvm child = start(main, jvmOptions, args)) {
            return child.finish();
        }
    }

    /** In the child: hands a measurement to the parent. */
    public static void report(String key, double value) {
        System.out.println(MARK + value + " " + key);
        System.out.flush();
    }

    /** In the child: the most memory that the process has held, native memory included; NaN except on Linux. */
    public static double peakResidentBytes() {
        Path status = Path.of("/proc/self/status");
        try {
            return (Files.exists(status) ? Files.readAllLines(status) : List.<String>of())
                    .stream()
                            .filter(line -> line.startsWith("VmHWM:"))
                            .mapToDouble(line -> 1024 * Double.parseDouble(line.replaceAll("\\D", "")))
                            .findFirst()
                            .orElse(Double.NaN);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Writes a line to the child's standard input. */
    public void send(String line) {
        input.println(line);
    }

    /** Waits for the child's next report, which must have this key. */
    public double await(String key) {
        String[] report = nextReport();
        if (report.length == 0 || !report[1].equals(key)) {
            throw new IllegalStateException(name + " did not report " + key);
        }
        return Double.parseDouble(report[0]);
    }

    /** Closes the child's input and waits for it to succeed. Returns its remaining reports. */
    public Map<String, List<Double>> finish() {
        input.close();
        Map<String, List<Double>> reports = new LinkedHashMap<>();
        for (String[] report = nextReport(); report.length > 0; report = nextReport()) {
            reports.computeIfAbsent(report[1], key -> new ArrayList<>()).add(Double.parseDouble(report[0]));
        }
        int status = process.onExit().join().exitValue();
        if (status != 0) {
            throw new IllegalStateException(name + " exited with status " + status);
        }
        return reports;
    }

    private String[] nextReport() {
        try {
            for (String line = output.readLine(); line != null; line = output.readLine()) {
                if (line.startsWith(MARK)) {
                    return line.substring(MARK.length()).split(" ", 2);
                }
                System.err.println(line);
            }
            return new String[0];
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }
}
