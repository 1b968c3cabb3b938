package io.flinklance.testing;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.arrow.ArrowInput;
import io.flinklance.internal.arrow.IpcCodecs;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowFileReader;
import org.apache.arrow.vector.ipc.ArrowFileWriter;
import org.apache.arrow.vector.types.pojo.Schema;

/** Reads and writes Arrow IPC files, compressed or not. */
public final class ArrowFiles {
    private ArrowFiles() {}

    /** The schema as stored: a dictionary column has the type of its values and a dictionary encoding. */
    public static Schema schema(Path file) {
        try (BufferAllocator allocator = Allocators.create();
                ArrowInput input = ArrowInput.open(file, allocator)) {
            return input.schema();
        }
    }

    /** The rows in the form of {@link ArrowValues}. */
    public static List<List<Object>> rows(Path file) throws IOException {
        try (BufferAllocator allocator = Allocators.create();
                ArrowFileReader reader =
                        new ArrowFileReader(Files.newByteChannel(file), allocator, IpcCodecs.INSTANCE)) {
            return ArrowAssert.rows(reader);
        }
    }

    /** Writes one uncompressed batch. The dictionaries may be null. */
    public static void write(Path file, VectorSchemaRoot batch, DictionaryProvider dictionaries) throws IOException {
        try (ArrowFileWriter writer =
                new ArrowFileWriter(batch, dictionaries, Channels.newChannel(Files.newOutputStream(file)))) {
            writer.writeBatch();
        }
    }

    /** All rows as one batch, with dictionaries decoded. The caller closes it. */
    public static VectorSchemaRoot read(Path file, BufferAllocator allocator) {
        try (ArrowInput input = ArrowInput.open(file, allocator)) {
            return StockLance.concatenate(input, allocator);
        }
    }
}
