package io.flinklance.testing;

import com.google.protobuf.ByteString;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import io.flinklance.table.TableOptions;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Tables of one row with an {@code id} and a blob {@code image}. */
public final class BlobTables {
    public static final ByteString IMAGE = ByteString.copyFromUtf8("an image");

    private BlobTables() {}

    /** @param fileVersion 2.2 gives a {@code lance.blob.v2} column, and an earlier one a blob of the first kind */
    public static Path create(Path path, String fileVersion) {
        LanceField image = LanceField.of(1, "image", "large_binary", true).withMetadata(LanceField.BLOB, "true");
        Object value = IMAGE;
        if (fileVersion.equals("2.2")) {
            image = LanceField.of(
                            1,
                            "image",
                            "struct",
                            true,
                            LanceField.of(2, "data", "large_binary", true),
                            LanceField.of(3, "uri", "string", true))
                    .withMetadata(LanceField.EXTENSION_NAME, "lance.blob.v2");
            Map<String, Object> struct = new LinkedHashMap<>();
            struct.put("data", IMAGE);
            struct.put("uri", null);
            value = struct;
        }
        LanceSchema schema = new LanceSchema(List.of(LanceField.of(0, "id", "int64", true), image));
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema, List.of(List.of(1L, value)))) {
            LanceTable.create(
                            path.toString(),
                            RowBatches.of(batch),
                            TableOptions.defaults().withFileVersion(fileVersion))
                    .close();
        }
        return path;
    }
}
