package io.flinklance.testing;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.flinklance.internal.arrow.Allocators;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowFileWriter;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.lance.Dataset;
import org.lance.Transaction;
import org.lance.Version;
import org.lance.ipc.ScanOptions;

/**
 * The cases that lance-core writes at test time, in the layout of {@link Corpus}. Each is written once in a JVM, when a
 * test first asks for it. Its expected rows are what lance-core then reads, so our engine has no part in them.
 */
final class GeneratedCorpus {
    private static final List<String> ROW_ID_COLUMNS =
            List.of("id", "_rowid", "_rowaddr", "_row_created_at_version", "_row_last_updated_at_version");

    private static final SortedMap<String, Recipe> RECIPES = new TreeMap<>();
    private static final Map<String, Corpus.Case> WRITTEN = new HashMap<>();
    private static final Path ROOT = temporaryDirectory();

    /** The steps create the table through a handle that has the case's file version and kind of row id. */
    private record Recipe(String fileVersion, boolean stableRowIds, BiConsumer<StockLance, Corpus.Case> steps) {}

    static {
        TypeCases.define();
        HistoryCases.define();
    }

    private GeneratedCorpus() {}

    /** @param variants file versions such as {@code "2.0 2.2 2.2-stable"}, each of which ends the name of one case */
    static void define(String name, String variants, BiConsumer<StockLance, Corpus.Case> steps) {
        for (String variant : variants.split(" ")) {
            RECIPES.put(name + "-" + variant, new Recipe(variant.split("-")[0], variant.endsWith("-stable"), steps));
        }
    }

    /** The names in rising order. */
    static List<String> names() {
        return List.copyOf(RECIPES.keySet());
    }

    static synchronized Corpus.Case get(String name) {
        return WRITTEN.computeIfAbsent(name, unused -> {
            try {
                return write(new Corpus.Case(ROOT.resolve(name)), RECIPES.get(name));
            } catch (IOException | RuntimeException | AssertionError e) {
                delete(ROOT.resolve(name));
                throw new IllegalStateException("lance-core did not write the case " + name, e);
            }
        });
    }

    private static Corpus.Case write(Corpus.Case target, Recipe recipe) throws IOException {
        Files.createDirectories(target.expectedFile(1).getParent());
        StockLance lance = StockLance.at(target.table()).withFileVersion(recipe.fileVersion());
        recipe.steps().accept(recipe.stableRowIds() ? lance.withStableRowIds() : lance, target);

        List<Map<String, Object>> versions = new ArrayList<>();
        for (Version listed : lance.call(Dataset::listVersions)) {
            long version = listed.getId();
            StockLance old = lance.atVersion(version);
            save(old, new ScanOptions.Builder(), target.expectedFile(version));
            if (recipe.fileVersion().equals("2.2") && Files.exists(target.blobsFile(version))) {
                markNullBlobs(target, version);
            }
            if (recipe.stableRowIds()) {
                save(old, new ScanOptions.Builder().columns(ROW_ID_COLUMNS), target.rowIdsFile(version));
            }
            String expected =
                    target.directory().relativize(target.expectedFile(version)).toString();
            // The Java binding cannot convert every schema, and the transaction that creates a table holds one.
            String operation = version == 1 ? "Overwrite" : old.call(GeneratedCorpus::operation);
            versions.add(Map.of("version", version, "expected", expected, "transaction", operation));
        }
        new ObjectMapper()
                .writeValue(
                        target.directory().resolve("case.json").toFile(),
                        Map.of("file_version", recipe.fileVersion(), "versions", versions));
        return target;
    }

    /** lance-core stores a null blob as one, but scans it as an empty descriptor, so the input says which are null. */
    private static void markNullBlobs(Corpus.Case target, long version) throws IOException {
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot input = ArrowFiles.read(target.blobsFile(version), allocator);
                VectorSchemaRoot scanned = target.expected(version, allocator)) {
            IntStream.range(0, input.getRowCount())
                    .filter(input.getVector("payload")::isNull)
                    .forEach(scanned.getVector("payload")::setNull);
            ArrowFiles.write(target.expectedFile(version), scanned, null);
        }
    }

    private static String operation(Dataset version) {
        try (Transaction transaction = version.readTransaction().orElseThrow()) {
            return transaction.operation().name();
        }
    }

    /** Copies a scan into an Arrow file. A dictionary column needs a single batch, as a file holds one dictionary. */
    private static void save(StockLance lance, ScanOptions.Builder scan, Path file) {
        lance.scan(scan, batches -> {
            try (ArrowReader reader = batches;
                    ArrowFileWriter writer = new ArrowFileWriter(
                            reader.getVectorSchemaRoot(), reader, Channels.newChannel(Files.newOutputStream(file)))) {
                while (reader.loadNextBatch()) {
                    writer.writeBatch();
                }
                return file;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private static Path temporaryDirectory() {
        try {
            Path directory = Files.createTempDirectory("lance-cases");
            Runtime.getRuntime().addShutdownHook(new Thread(() -> delete(directory)));
            return directory;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void delete(Path directory) {
        try (Stream<Path> entries = Files.walk(directory)) {
            for (Path entry : entries.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(entry);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
