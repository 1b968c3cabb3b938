package io.flinklance.testing;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * Tables written by real Lance, with the rows that Lance reads from them. They come from the directory that LANCE_CORPUS
 * names, which has tables of several Lance releases. Without one they are those of {@link GeneratedCorpus}.
 */
public final class Corpus {
    private static final String VARIABLE = "LANCE_CORPUS";

    private static final String OUTSIDE = System.getenv(VARIABLE);

    private Corpus() {}

    public static boolean isGenerated() {
        return OUTSIDE == null || OUTSIDE.isEmpty();
    }

    /** Every case in name order, the refuse-* cases included. */
    public static List<Case> cases() {
        return cases("");
    }

    public static List<Case> cases(String namePrefix) {
        List<Case> cases = names().stream()
                .filter(name -> name.startsWith(namePrefix))
                .map(Corpus::open)
                .toList();
        if (cases.isEmpty()) {
            throw new AssertionError("no corpus case starts with '" + namePrefix + "'");
        }
        return cases;
    }

    /** Skips the test if it asks for a table of another Lance release, and there is no outside corpus. */
    public static Case get(String name) {
        assumeFalse(
                isGenerated() && (name.contains("-pylance") || name.startsWith("upstream-")),
                "lance-core cannot write " + name + "; set " + VARIABLE + " to test it");
        if (!names().contains(name)) {
            throw new AssertionError("no corpus case is named " + name);
        }
        return open(name);
    }

    private static Case open(String name) {
        return isGenerated() ? GeneratedCorpus.get(name) : new Case(Path.of(OUTSIDE, name));
    }

    private static List<String> names() {
        if (isGenerated()) {
            return GeneratedCorpus.names();
        }
        try (Stream<Path> entries = Files.list(Path.of(OUTSIDE))) {
            return entries.filter(Files::isDirectory)
                    .map(entry -> entry.getFileName().toString())
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public record Case(Path directory) {
        public String name() {
            return directory.getFileName().toString();
        }

        public boolean mustBeRefused() {
            return name().startsWith("refuse-");
        }

        /** The table itself, for reading only. */
        public Path table() {
            return directory.resolve("table.lance");
        }

        /** Makes a writable copy of the table under the parent and returns it. */
        public Path copyTo(Path parent) {
            Path copy = parent.resolve(name() + ".lance");
            try (Stream<Path> entries = Files.walk(table())) {
                for (Path entry : entries.toList()) {
                    Path target = copy.resolve(table().relativize(entry).toString());
                    if (Files.isDirectory(entry)) {
                        Files.createDirectories(target);
                    } else {
                        Files.write(target, Files.readAllBytes(entry));
                    }
                }
                return copy;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        /** The contents of case.json. */
        public JsonNode description() {
            try {
                return new ObjectMapper()
                        .readTree(directory.resolve("case.json").toFile());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        /** The versions whose rows are known, rising. */
        public List<Long> versions() {
            List<Long> versions = new ArrayList<>();
            for (JsonNode version : description().get("versions")) {
                if (version.hasNonNull("expected")) {
                    versions.add(version.get("version").asLong());
                }
            }
            return versions;
        }

        public long latestVersion() {
            List<Long> versions = versions();
            return versions.get(versions.size() - 1);
        }

        public Path expectedFile(long version) {
            return directory.resolve("expected/v" + version + ".arrow");
        }

        /** Exists only for tables with stable row ids. */
        public Path rowIdsFile(long version) {
            return directory.resolve("expected/v" + version + ".rowids.arrow");
        }

        /** Exists only for tables with blob columns. */
        public Path blobsFile(long version) {
            return directory.resolve("expected/v" + version + ".blobs.arrow");
        }

        /** A version's rows as {@link ArrowFiles#read} gives them. */
        public VectorSchemaRoot expected(long version, BufferAllocator allocator) {
            return ArrowFiles.read(expectedFile(version), allocator);
        }

        @Override
        public String toString() {
            return name();
        }
    }
}
