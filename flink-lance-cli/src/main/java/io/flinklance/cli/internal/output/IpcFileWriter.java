package io.flinklance.cli.internal.output;

import io.flinklance.internal.arrow.Allocators;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowBlock;
import org.apache.arrow.vector.ipc.message.ArrowDictionaryBatch;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.ipc.message.ArrowFooter;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * Writes an Arrow IPC file from decoded vectors. The format allows one dictionary per field and lets it follow the
 * batches, so dictionaries grow as rows pass and are written last, which Arrow's own writer cannot do.
 */
final class IpcFileWriter implements BatchOutput {
    private static final byte[] MAGIC = "ARROW1".getBytes(StandardCharsets.US_ASCII);
    private static final int CONTINUATION = -1;

    private final OutputStream stream;
    private final WriteChannel out;
    private final Schema schema;
    private final BufferAllocator allocator = Allocators.create();
    private final Map<Long, IpcDictionary> dictionaries = new LinkedHashMap<>();
    private final List<ArrowBlock> batches = new ArrayList<>();

    IpcFileWriter(OutputStream stream, Schema schema) throws IOException {
        this.stream = stream;
        this.out = new WriteChannel(Channels.newChannel(stream));
        this.schema = schema;
        out.write(MAGIC);
        out.align();
        MessageSerializer.serialize(out, schema);
        findDictionaries(schema.getFields());
    }

    private void findDictionaries(List<Field> fields) {
        for (Field field : fields) {
            if (field.getDictionary() != null) {
                dictionaries.put(field.getDictionary().getId(), new IpcDictionary(field, allocator));
            }
            findDictionaries(field.getChildren());
        }
    }

    @Override
    public void write(List<FieldVector> columns, int rows) throws IOException {
        List<ArrowFieldNode> nodes = new ArrayList<>();
        List<ArrowBuf> buffers = new ArrayList<>();
        unload(schema.getFields(), columns, nodes, buffers);
        try (ArrowRecordBatch batch = new ArrowRecordBatch(rows, nodes, buffers)) {
            batches.add(MessageSerializer.serialize(out, batch));
        }
    }

    private void unload(
            List<Field> fields, List<FieldVector> vectors, List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
        for (int i = 0; i < fields.size(); i++) {
            Field field = fields.get(i);
            FieldVector vector = field.getDictionary() == null
                    ? vectors.get(i)
                    : Objects.requireNonNull(
                                    dictionaries.get(field.getDictionary().getId()))
                            .encode(vectors.get(i));
            nodes.add(new ArrowFieldNode(vector.getValueCount(), vector.getNullCount()));
            buffers.addAll(vector.getFieldBuffers());
            unload(field.getChildren(), vector.getChildrenFromFields(), nodes, buffers);
        }
    }

    @Override
    public void finish() throws IOException {
        List<ArrowBlock> dictionaryBlocks = new ArrayList<>();
        for (Map.Entry<Long, IpcDictionary> dictionary : dictionaries.entrySet()) {
            try (ArrowDictionaryBatch batch = new ArrowDictionaryBatch(
                    dictionary.getKey(), dictionary.getValue().values(), false)) {
                dictionaryBlocks.add(MessageSerializer.serialize(out, batch));
            }
        }
        out.writeIntLittleEndian(CONTINUATION);
        out.writeIntLittleEndian(0);
        long footerSize = out.write(new ArrowFooter(schema, dictionaryBlocks, batches), false);
        out.writeIntLittleEndian(Math.toIntExact(footerSize));
        out.write(MAGIC);
        stream.flush();
    }

    @Override
    public void close() {
        dictionaries.values().forEach(IpcDictionary::close);
        allocator.close();
    }
}
