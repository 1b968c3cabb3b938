package io.flinklance.internal.file.read.encoding;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.io.Slice;

/**
 * Decodes strings that are stored as offsets followed by bytes. In a chunk the offsets count from the start of the
 * buffer. A dictionary has a header that says how wide they are and where the bytes start, and they count from there.
 */
record VariableWidth(int offsetBytes, boolean hasHeader, Scratch scratch) implements ChunkDecoder {

    @Override
    public Values decode(Slice[] buffers, int count) {
        Slice buffer = buffers[0];
        if (!hasHeader) {
            return values(buffer, offsetBytes, buffer, count);
        }
        int width = ChunkDecoders.wordBytes(buffer.number(0, 1));
        // Early 2.1 files give the width in one byte, followed by the count.
        boolean early = buffer.number(0, Integer.BYTES) > 0xFF;
        int startAt = early ? 1 + width : width;
        return values(buffer.from((long) startAt + width), width, buffer.from(buffer.number(startAt, width)), count);
    }

    private Values values(Slice offsets, int width, Slice data, int count) {
        offsets.checkRange(0, (count + 1L) * width);
        int[] starts = scratch.ints(count + 1L);
        LittleEndian.getInts(offsets.array(), offsets.offset(), width, starts, count + 1);
        int signs = starts[0];
        for (int i = 0; i < count; i++) {
            signs |= starts[i + 1] | (starts[i + 1] - starts[i]);
        }
        check(signs >= 0 && starts[count] <= data.length(), "string offsets are out of order or out of range");
        return new Values.Variable(data, starts, count);
    }
}
