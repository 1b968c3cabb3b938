package io.flinklance.internal.file.write.layout;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.write.encoding.BitPacker;
import io.flinklance.internal.file.write.encoding.Descriptions;
import io.flinklance.internal.file.write.encoding.RunLengthCodec;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.proto.LayoutProto.Encoding;
import io.flinklance.internal.schema.FileVersion;

/** Writes ranges of a page's repetition or definition levels in the smallest form available. */
final class LevelCodec {
    private enum Form {
        FLAT,
        BIT_PACKED,
        RUN_LENGTH
    }

    private final byte[] levels;
    private final int bits;
    private final Form form;
    private final ByteBuilder scratch = new ByteBuilder();

    private LevelCodec(byte[] levels, int bits, Form form) {
        this.levels = levels;
        this.bits = bits;
        this.form = form;
    }

    /** Creates a codec of plain 16-bit levels, which some layouts require. */
    static LevelCodec flat(byte[] levels) {
        return new LevelCodec(levels, Short.SIZE, Form.FLAT);
    }

    /** Chooses a form for levels that will be written in about {@code chunks} ranges. */
    static LevelCodec choose(byte[] levels, int count, int maxLevel, int chunks, FileVersion version) {
        int bits = Levels.bitsFor(maxLevel);
        int perChunk = (count + chunks - 1) / chunks;
        int block = BitPacker.packedBytes(bits);
        long packed = (long) chunks
                * (perChunk / BitPacker.BLOCK * block + Math.min(block, perChunk % BitPacker.BLOCK * Short.BYTES));
        if (version == FileVersion.V2_2) {
            int runs = RunLengthCodec.countRuns(levels, count, 1, count);
            if (RunLengthCodec.estimatedBytes(runs + chunks, count, Short.BYTES) + (long) chunks * Long.BYTES
                    < packed) {
                return new LevelCodec(levels, bits, Form.RUN_LENGTH);
            }
        }
        return count * (long) Short.BYTES <= block ? flat(levels) : new LevelCodec(levels, bits, Form.BIT_PACKED);
    }

    Encoding description() {
        return switch (form) {
            case FLAT -> Descriptions.flat(Short.SIZE);
            case BIT_PACKED -> Descriptions.outOfLineBitPacking(Short.SIZE, bits);
            case RUN_LENGTH -> Descriptions.runLength(Short.SIZE);
        };
    }

    void write(int from, int count, ByteBuilder out) {
        switch (form) {
            case FLAT -> widen(from, count, out);
            case BIT_PACKED -> pack(from, count, out);
            case RUN_LENGTH -> writeRuns(from, count, out);
        }
    }

    private void widen(int from, int count, ByteBuilder out) {
        int start = out.extend((long) count * Short.BYTES);
        byte[] target = out.array();
        for (int i = 0; i < count; i++) {
            LittleEndian.setU16(target, start + i * Short.BYTES, levels[from + i] & 0xFF);
        }
    }

    private void pack(int from, int count, ByteBuilder out) {
        for (int done = 0; done < count; done += BitPacker.BLOCK) {
            int length = Math.min(BitPacker.BLOCK, count - done);
            // A reader takes the tail for plain whenever its size allows that.
            if (length * Short.BYTES <= BitPacker.packedBytes(bits)) {
                widen(from + done, length, out);
            } else {
                scratch.clear();
                widen(from + done, length, scratch);
                scratch.repeat(0, (long) (BitPacker.BLOCK - length) * Short.BYTES);
                BitPacker.pack(scratch.array(), 0, Short.SIZE, bits, out);
            }
        }
    }

    private void writeRuns(int from, int count, ByteBuilder out) {
        int header = out.extend(Long.BYTES);
        scratch.clear();
        RunLengthCodec.writeRuns(levels, 1, from, count, Short.BYTES, out, scratch);
        LittleEndian.setLong(out.array(), header, (long) scratch.size() * Short.BYTES);
        out.put(scratch.array(), 0, scratch.size());
    }
}
