package io.flinklance.internal.file.read.encoding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.flinklance.CorruptDataException;
import io.flinklance.internal.file.read.io.Slice;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The decoder's loops check no bounds, so these cases press on the room that it reserves. */
class FsstTest {
    private static final int ESCAPE = 255;

    @ParameterizedTest
    @CsvSource({"1, 0", "8, 0", "1, 0.0005", "8, 0.0005", "1, 0.3", "1, 1"})
    void codesExpandAcrossPieces(int shortestSymbol, double shareOfEscapes) {
        Random random = new Random(shortestSymbol);
        List<byte[]> symbols = Stream.generate(() -> bytes(random, random.nextInt(shortestSymbol, 9)))
                .limit(ESCAPE)
                .toList();
        Fsst fsst = new Fsst(table(symbols));
        for (int round = 0; round < 20; round++) {
            ByteArrayOutputStream codes = new ByteArrayOutputStream();
            codes.writeBytes(bytes(random, random.nextInt(9)));
            int[] starts = new int[1 + random.nextInt(400)];
            List<byte[]> expected = new ArrayList<>();
            starts[0] = codes.size();
            for (int value = 1; value < starts.length; value++) {
                ByteArrayOutputStream text = new ByteArrayOutputStream();
                for (int left = random.nextInt(60); left > 0; left--) {
                    if (random.nextDouble() < shareOfEscapes) {
                        int literal = random.nextBoolean() ? ESCAPE : random.nextInt(256);
                        codes.write(ESCAPE);
                        codes.write(literal);
                        text.write(literal);
                    } else {
                        int code = random.nextInt(ESCAPE);
                        codes.write(code);
                        text.writeBytes(symbols.get(code));
                    }
                }
                starts[value] = codes.size();
                expected.add(text.toByteArray());
            }

            Values.Variable expanded =
                    fsst.expand(new Values.Variable(Slice.of(codes.toByteArray()), starts, expected.size()));

            assertThat(expanded.size()).isEqualTo(expected.size());
            for (int value = 0; value < expected.size(); value++) {
                Slice found = expanded.get(value);
                assertThat(Arrays.copyOfRange(found.array(), found.offset(), found.offset() + found.length()))
                        .isEqualTo(expected.get(value));
            }
        }
    }

    @Test
    void damageIsRefusedBeforeItCanOverrunAnArray() {
        assertThatThrownBy(() -> new Fsst(table(List.of(new byte[9])))).isInstanceOf(CorruptDataException.class);
        Fsst fsst = new Fsst(table(List.of(new byte[8])));
        assertThatThrownBy(() -> fsst.expand(new Values.Variable(Slice.of(new byte[16]), new int[] {0, 64}, 1)))
                .isInstanceOf(CorruptDataException.class);
        assertThatThrownBy(() -> fsst.expand(new Values.Variable(Slice.of(new byte[] {0, -1}), new int[] {0, 2}, 1)))
                .hasMessageContaining("ends in an escape");
    }

    private static byte[] bytes(Random random, int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }

    private static ByteString table(List<byte[]> symbols) {
        ByteBuffer table = ByteBuffer.allocate(8 + 256 * 9).order(ByteOrder.LITTLE_ENDIAN);
        table.putLong((0x46535354L << 32) | (1L << 24) | symbols.size());
        symbols.forEach(symbol -> table.put(Arrays.copyOf(symbol, Long.BYTES)));
        symbols.forEach(symbol -> table.put((byte) symbol.length));
        return ByteString.copyFrom(table.array());
    }
}
