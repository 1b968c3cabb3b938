package io.flinklance.internal.arrow;

import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.sun.management.ThreadMXBean;
import io.flinklance.CorruptDataException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.testing.BigEndianArrow;
import io.flinklance.testing.PlainRows;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.channels.Channels;
import java.nio.channels.WritableByteChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowFileWriter;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.ipc.ArrowWriter;
import org.apache.arrow.vector.ipc.message.IpcOption;
import org.apache.arrow.vector.types.MetadataVersion;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The containers in which Arrow data arrives, sound or not. */
class IpcReadersTest {
    private static final List<Object> ROW = row(300, "text");
    private static final IpcOption BEFORE_0_15 = new IpcOption(true, MetadataVersion.V4);

    private final BufferAllocator allocator = Allocators.create();

    @TempDir
    Path directory;

    @AfterEach
    void everyBufferIsFreed() {
        allocator.close();
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void filesAndStreamsOfAnyAgeAreRead(boolean file, boolean old) throws IOException {
        assertThat(read(write(file, old ? BEFORE_0_15 : IpcOption.DEFAULT, 2))).containsExactly(ROW, ROW);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSchemaAloneHasNoRows(boolean file) throws IOException {
        assertThat(read(write(file, IpcOption.DEFAULT, 0))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void bigEndianDataIsRefusedByItsByteOrder(boolean file) throws IOException {
        byte[] bytes = file ? BigEndianArrow.file(1, 2, 300) : BigEndianArrow.stream(1, 2, 300);

        assertThatThrownBy(() -> read(bytes))
                .isInstanceOf(UnsupportedFeatureException.class)
                .hasMessageContainingAll("rows.arrow", "big-endian", "pyarrow");
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void aPipeCarriesAStreamButNoFile() throws Exception {
        assertThat(read(pipe("stream", write(false, IpcOption.DEFAULT, 2)))).containsExactly(ROW, ROW);

        Path file = pipe("file", write(true, IpcOption.DEFAULT, 2));
        assertThatThrownBy(() -> read(file)).hasMessageContaining("Only that format can come through a pipe");
    }

    /** The format lets a stream end without its mark, so only a cut between two messages can pass. */
    @ParameterizedTest
    @CsvSource({"true, 0", "false, 3"})
    void dataThatIsCutShortIsRefused(boolean file, int cutsBetweenMessages) throws IOException {
        byte[] whole = write(file, IpcOption.DEFAULT, 2);
        int accepted = 0;
        for (int length = 1; length < whole.length; length++) {
            byte[] cut = Arrays.copyOf(whole, length);
            Throwable failure = catchThrowable(() -> read(cut));
            if (failure == null) {
                accepted++;
            } else {
                assertThat(failure)
                        .isInstanceOf(CorruptDataException.class)
                        .hasMessageContainingAll("rows.arrow", "cut short");
            }
        }
        assertThat(accepted).isEqualTo(cutsBetweenMessages);
    }

    @Test
    void aSecondStreamIsNotDroppedButPaddingIs() throws IOException {
        byte[] stream = write(false, IpcOption.DEFAULT, 1);
        byte[] longer = Arrays.copyOf(stream, 2 * stream.length);
        assertThat(read(longer)).containsExactly(ROW);

        System.arraycopy(stream, 0, longer, stream.length, stream.length);
        assertThatThrownBy(() -> read(longer)).hasMessageContaining("another stream follows");
    }

    /** Arrow reads the first four bytes as a length, which in the last case follows the mark of a stream. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "id,name\n1,a\n",
                "{\"id\":1}\n",
                "PAR1 and so on",
                "ARROW1 and nothing of use",
                "\u00ff\u00ff\u00ff\u00ffid,name"
            })
    void otherContentIsRefusedInLittleMemory(String content) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();

        assertThatThrownBy(() -> read(content.getBytes(StandardCharsets.ISO_8859_1)))
                .isInstanceOf(CorruptDataException.class)
                .hasMessageContainingAll("rows.arrow", "not an Arrow IPC file or stream");
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(32 << 20);
    }

    @Test
    void anEmptyFileAndADirectoryAreCalledThat() {
        assertThatThrownBy(() -> read(new byte[0])).hasMessageContaining("it is empty");
        assertThatThrownBy(() -> read(directory)).hasMessageContaining("it is a directory");
    }

    private byte[] write(boolean file, IpcOption option, int batches) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        WritableByteChannel out = Channels.newChannel(bytes);
        try (VectorSchemaRoot batch =
                        PlainRows.toArrow(PlainRows.schema("n int32, s string"), List.of(ROW), allocator);
                ArrowWriter writer = file
                        ? new ArrowFileWriter(batch, null, out, option)
                        : new ArrowStreamWriter(batch, null, out, option)) {
            writer.start();
            for (int i = 0; i < batches; i++) {
                writer.writeBatch();
            }
        }
        return bytes.toByteArray();
    }

    private Path pipe(String name, byte[] content) throws Exception {
        Path pipe = directory.resolve(name);
        assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor())
                .isZero();
        Thread writer = new Thread(new FutureTask<>(() -> Files.write(pipe, content)));
        writer.setDaemon(true);
        writer.start();
        return pipe;
    }

    private List<List<Object>> read(byte[] content) throws IOException {
        return read(Files.write(directory.resolve("rows.arrow"), content));
    }

    private List<List<Object>> read(Path path) {
        List<List<Object>> rows = new ArrayList<>();
        try (ArrowInput input = ArrowInput.open(path, allocator)) {
            while (input.next()) {
                rows.addAll(PlainRows.of(input.batch()));
            }
        }
        return rows;
    }
}
