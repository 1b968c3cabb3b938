package io.flinklance.benchmarks.wide;

import io.flinklance.benchmarks.support.ChildJvm;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.FragmentCodec;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A process that holds one table open as one system, and times the actions that it is asked for. */
public final class Worker implements AutoCloseable {
    private final ChildJvm process;

    /** @param bytesRead by the whole process, from the kernel's count; -1 where there is none */
    record Measured(double millis, long result, long bytesRead) {}

    Worker(Contender contender, Path table, boolean fsync, String heap) {
        process = ChildJvm.start(
                Worker.class, List.of("-Xmx" + heap), List.of(contender.name(), table.toString(), "" + fsync));
    }

    Measured ask(Object... words) {
        process.send(Stream.of(words).map(String::valueOf).collect(Collectors.joining(" ")));
        return new Measured(process.await("millis"), (long) process.await("result"), (long) process.await("read"));
    }

    Measured append(List<Fragment> fragments) {
        return ask(
                "append",
                fragments.stream()
                        .map(fragment -> HexFormat.of().formatHex(FragmentCodec.encode(fragment, true)))
                        .collect(Collectors.joining(" ")));
    }

    @Override
    public void close() {
        process.close();
    }

    public static void main(String[] args) throws IOException {
        boolean stock = Contender.valueOf(args[0]) == Contender.STOCK;
        try (Client client = stock ? new StockClient(args[1]) : new OurClient(args[1], Boolean.parseBoolean(args[2]))) {
            BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            for (String request = requests.readLine(); request != null; request = requests.readLine()) {
                LongSupplier action = action(client, request.split(" "));
                long readBefore = bytesRead();
                long start = System.nanoTime();
                long result = action.getAsLong();
                double millis = (System.nanoTime() - start) / 1e6;
                ChildJvm.report("millis", millis);
                ChildJvm.report("result", (double) result);
                ChildJvm.report("read", readBefore < 0 ? -1 : (double) (bytesRead() - readBefore));
            }
        }
    }

    private static LongSupplier action(Client client, String[] words) {
        return switch (words[0]) {
            case "append" -> {
                List<Fragment> fragments =
                        Stream.of(words).skip(1).map(Worker::decode).toList();
                yield withoutResult(() -> client.append(fragments));
            }
            case "add-computed" -> withoutResult(() -> client.addComputedColumn(words[1]));
            case "add-null" -> withoutResult(() -> client.addNullColumn(words[1]));
            case "catch-up" -> client::catchUp;
            case "query" -> () -> client.query(words[1]);
            case "open-and-query" -> () -> client.openAndQuery(Long.parseLong(words[1]), words[2]);
            case "newest-times" ->
                () -> client.newestTimes(Integer.parseInt(words[1])).hashCode();
            case "manifests-read" -> () -> client.manifestsRead(words[1]);
            default -> throw new IllegalArgumentException("Unknown action " + words[0]);
        };
    }

    private static LongSupplier withoutResult(Runnable action) {
        return () -> {
            action.run();
            return 0;
        };
    }

    private static Fragment decode(String hex) {
        try {
            return new FragmentCodec().decode(HexFormat.of().parseHex(hex));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static long bytesRead() {
        Path counters = Path.of("/proc/self/io");
        try {
            return Files.isReadable(counters)
                    ? Long.parseLong(Files.readAllLines(counters).get(0).split(" ")[1])
                    : -1;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
