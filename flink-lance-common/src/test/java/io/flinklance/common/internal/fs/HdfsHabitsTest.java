package io.flinklance.common.internal.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.CorruptDataException;
import io.flinklance.StorageException;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.testing.Tables;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.stream.Stream;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FSDataOutputStreamWrapper;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Streams that act as those of HDFS do under Flink, at the end of a file and on a full disk. */
class HdfsHabitsTest {
    private static final int LENGTH = 1000;

    @ParameterizedTest
    @CsvSource({"995, -1", "995, 0", "1000, -1", "1001, -1", "1048586, -1", "1048587, -1"})
    void aReadBeyondTheEndOfATruncatedFileFails(long position, int countAtTheEnd) {
        FlinkObject object = new FlinkObject(() -> new Truncated(countAtTheEnd), new Path("hdfs://nn/f"), 5 << 20);
        ByteBuffer early = ByteBuffer.allocate(2);
        object.read(8, early);

        assertThat(early.array()).containsExactly(8, 9);
        assertThatThrownBy(() -> object.read(position, ByteBuffer.allocate(10)))
                .isInstanceOf(CorruptDataException.class)
                .hasMessageContaining("hdfs://nn/f is truncated");
    }

    @Test
    void aFullDiskKeepsNoHalfWrittenFileAndCanBeExpired(@TempDir java.nio.file.Path directory) throws IOException {
        try (TableHandle table = Tables.handle(directory)) {
            for (int i = 0; i < 3; i++) {
                Tables.append(table, "id int64", Tables.longs(i, i + 1, 1));
            }
        }
        try (TableHandle table = Tables.handle(new FlinkStore(new Full(), new Path(directory.toUri()), true))) {
            assertThatThrownBy(() -> Tables.append(table, "id int64", Tables.longs(3, 4, 1)))
                    .isInstanceOf(StorageException.class)
                    .hasMessageContaining("quota");

            assertThat(table.maintenance()
                            .expire(Retention.of(1, null), false, Progress.NONE)
                            .versions())
                    .containsExactly(1L, 2L);
        }
        try (Stream<java.nio.file.Path> files = Files.walk(directory)) {
            assertThat(files).noneMatch(file -> file.getFileName().toString().startsWith(".tmp"));
        }
    }

    /** Takes any bytes, and reports the lack of room when they are synced and again when the file is closed. */
    private static final class Full extends LocalFileSystem {
        @Override
        public FSDataOutputStream create(Path path, WriteMode mode) throws IOException {
            return new FSDataOutputStreamWrapper(super.create(path, mode)) {
                @Override
                public void sync() throws IOException {
                    throw new IOException("The DiskSpace quota is exceeded");
                }

                @Override
                public void close() throws IOException {
                    super.close();
                    sync();
                }
            };
        }
    }

    /** Each byte is its position. A skip stops at the end, and a short seek skips until it has arrived. */
    private static final class Truncated extends FSDataInputStream {
        private final int countAtTheEnd;
        private long position;
        private int calls;

        Truncated(int countAtTheEnd) {
            this.countAtTheEnd = countAtTheEnd;
        }

        @Override
        public void seek(long target) throws IOException {
            if (target > position && target - position <= 1 << 20) {
                for (long left = target - position; left > 0; ) {
                    left -= skip(left);
                }
            } else if (target > LENGTH) {
                throw new EOFException("Cannot seek after EOF");
            } else {
                position = target;
            }
        }

        @Override
        public long skip(long count) {
            assertThat(++calls).as("calls of a reader that does not spin").isLessThan(100);
            long skipped = Math.min(count, LENGTH - position);
            position += skipped;
            return skipped;
        }

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public int read() {
            return skip(1) == 0 ? -1 : (int) (position - 1) & 0xFF;
        }

        @Override
        public int read(byte[] target, int offset, int length) {
            int value = read();
            target[offset] = (byte) value;
            return value < 0 ? countAtTheEnd : 1;
        }
    }
}
