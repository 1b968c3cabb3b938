package io.flinklance.testing;

import com.google.flatbuffers.FlatBufferBuilder;
import io.flinklance.internal.arrow.Allocators;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.flatbuf.Endianness;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowBlock;
import org.apache.arrow.vector.ipc.message.ArrowFooter;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.Schema;

/** One batch of one int32 column, as Arrow writes it on a big-endian machine. */
public final class BigEndianArrow {
    private static final byte[] MAGIC = "ARROW1".getBytes(StandardCharsets.US_ASCII);

    private static final Schema SCHEMA = new Schema(PlainRows.schema("n int32").getFields()) {
        @Override
        public int getSchema(FlatBufferBuilder builder) {
            int[] columns = {getFields().get(0).getField(builder)};
            int fields = org.apache.arrow.flatbuf.Schema.createFieldsVector(builder, columns);
            return org.apache.arrow.flatbuf.Schema.createSchema(builder, Endianness.Big, fields, 0, 0);
        }
    };

    private BigEndianArrow() {}

    public static byte[] stream(int... values) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        writeMessages(new WriteChannel(Channels.newChannel(bytes)), values);
        return bytes.toByteArray();
    }

    public static byte[] file(int... values) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        WriteChannel out = new WriteChannel(Channels.newChannel(bytes));
        out.write(MAGIC);
        out.align();
        ArrowFooter footer = new ArrowFooter(SCHEMA, List.of(), List.of(writeMessages(out, values)));
        out.writeIntLittleEndian((int) out.write(footer, false));
        out.write(MAGIC);
        return bytes.toByteArray();
    }

    private static ArrowBlock writeMessages(WriteChannel out, int[] values) throws IOException {
        List<List<Object>> swapped = IntStream.of(values)
                .mapToObj(value -> PlainRows.row(Integer.reverseBytes(value)))
                .toList();
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot rows = PlainRows.toArrow(SCHEMA, swapped, allocator);
                ArrowRecordBatch batch = new VectorUnloader(rows).getRecordBatch()) {
            MessageSerializer.serialize(out, SCHEMA);
            return MessageSerializer.serialize(out, batch);
        }
    }
}
