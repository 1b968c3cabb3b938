package io.flinklance.internal.arrow;

import io.flinklance.UnsupportedFeatureException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.arrow.flatbuf.Endianness;
import org.apache.arrow.flatbuf.Footer;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowFileReader;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.InvalidArrowFileException;
import org.apache.arrow.vector.ipc.ReadChannel;
import org.apache.arrow.vector.ipc.message.MessageChannelReader;
import org.apache.arrow.vector.ipc.message.MessageResult;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Arrow's own readers of its two IPC formats, which alone decide what is Arrow data. They are extended only where they
 * would give wrong values, lose rows or allocate without bound.
 */
final class IpcReaders {
    private IpcReaders() {}

    /** The file reader needs the end of its input first, so a pipe can hold only a stream. */
    static ArrowReader open(Path path, BufferAllocator allocator) throws IOException {
        if (Files.isDirectory(path)) {
            throw new IOException("it is a directory");
        }
        if (!Files.isRegularFile(path)) {
            return openStream(
                    path, allocator, "it is not an Arrow IPC stream. Only that format can come through a pipe");
        }
        try {
            return withSchema(new CheckedFileReader(Files.newByteChannel(path), allocator));
        } catch (InvalidArrowFileException noFooter) {
            return openStream(path, allocator, "it is not an Arrow IPC file or stream, or it is cut short");
        }
    }

    private static ArrowReader openStream(Path path, BufferAllocator allocator, String otherwise) throws IOException {
        CheckedMessageReader messages = new CheckedMessageReader(Files.newByteChannel(path), allocator);
        try {
            return withSchema(new ArrowStreamReader(messages, allocator, IpcCodecs.INSTANCE));
        } catch (IOException | RuntimeException e) {
            if (messages.schemaSeen) {
                throw e;
            }
            throw new IOException(messages.bytesRead() == 0 ? "it is empty" : otherwise, e);
        }
    }

    private static ArrowReader withSchema(ArrowReader reader) throws IOException {
        try {
            reader.getVectorSchemaRoot();
            return reader;
        } catch (IOException | RuntimeException e) {
            reader.close();
            throw e;
        }
    }

    /** Arrow for Java ignores the byte order that a schema states. */
    private static void requireLittleEndian(org.apache.arrow.flatbuf.Schema schema) {
        if (schema.endianness() != Endianness.Little) {
            throw new UnsupportedFeatureException("its byte order is big-endian. Read it and write it again with"
                    + " pyarrow on a little-endian machine, which converts it");
        }
    }

    private static final class CheckedFileReader extends ArrowFileReader {
        /** The footer is followed by its length and by the format's six-letter name. */
        private static final int TRAILER_BYTES = Integer.BYTES + 6;

        private final SeekableByteChannel file;
        private boolean deltasLoaded;

        CheckedFileReader(SeekableByteChannel file, BufferAllocator allocator) {
            super(file, allocator, IpcCodecs.INSTANCE);
            this.file = file;
        }

        @Override
        protected Schema readSchema() throws IOException {
            Schema schema = super.readSchema();
            long trailer = file.size() - TRAILER_BYTES;
            int footerBytes = read(trailer, Integer.BYTES).getInt();
            requireLittleEndian(Footer.getRootAsFooter(read(trailer - footerBytes, footerBytes))
                    .schema());
            return schema;
        }

        private ByteBuffer read(long position, int length) throws IOException {
            ByteBuffer bytes = ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
            new ReadChannel(file.position(position)).readFully(bytes);
            return bytes.flip();
        }

        /** Arrow's reader loads one block for each dictionary, and passes over the deltas that extend them. */
        @Override
        public boolean loadNextBatch() throws IOException {
            if (!deltasLoaded && !getRecordBlocks().isEmpty()) {
                deltasLoaded = true;
                for (int i = dictionaries.size(); i < getDictionaryBlocks().size(); i++) {
                    loadDictionary(readDictionary());
                }
            }
            return super.loadNextBatch();
        }
    }

    private static final class CheckedMessageReader extends MessageChannelReader {
        private boolean schemaSeen;

        CheckedMessageReader(ReadableByteChannel stream, BufferAllocator allocator) {
            super(new CheckedLengths(stream), allocator);
        }

        @Override
        public @Nullable MessageResult readNext() throws IOException {
            MessageResult next = super.readNext();
            if (next == null) {
                if (schemaSeen && anotherMessageFollows()) {
                    throw new UnsupportedFeatureException(
                            "another stream follows the end of the first. Import each of them by itself");
                }
                return null;
            }
            Message message = next.getMessage();
            if (message.headerType() == MessageHeader.Schema) {
                var schema = new org.apache.arrow.flatbuf.Schema();
                message.header(schema);
                schemaSeen = true;
                requireLittleEndian(schema);
            }
            return next;
        }

        /** Arrow's reader stops at the mark that ends a stream, whether padding or more rows come after it. */
        private boolean anotherMessageFollows() {
            try {
                return MessageSerializer.readMessage(in) != null;
            } catch (IOException | RuntimeException noMessage) {
                return false;
            }
        }
    }

    /**
     * Checks what Arrow's stream reader takes on trust. It allocates whatever the length in front of a message says,
     * which is over a gigabyte for most text, and it takes a length that is cut short for the end of the stream.
     */
    private static final class CheckedLengths extends ReadChannel {
        private static final int MAX_METADATA_BYTES = 64 << 20;

        private boolean afterContinuationMark;

        CheckedLengths(ReadableByteChannel stream) {
            super(stream);
        }

        @Override
        public int readFully(ByteBuffer target) throws IOException {
            int count = super.readFully(target);
            boolean isLength = target.hasArray() && target.capacity() == Integer.BYTES;
            boolean mayEndHere = isLength && count == 0 && !afterContinuationMark;
            if (target.hasRemaining() && !mayEndHere) {
                throw new IOException("it is cut short");
            }
            int length =
                    isLength ? target.duplicate().order(ByteOrder.LITTLE_ENDIAN).getInt(0) : 0;
            if (length > MAX_METADATA_BYTES) {
                throw new IOException("a message claims over " + (MAX_METADATA_BYTES >> 20) + " MiB of metadata");
            }
            afterContinuationMark = length == MessageSerializer.IPC_CONTINUATION_TOKEN;
            return count;
        }
    }
}
