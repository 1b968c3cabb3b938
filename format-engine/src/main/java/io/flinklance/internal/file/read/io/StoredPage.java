package io.flinklance.internal.file.read.io;

import static io.flinklance.internal.file.read.io.Damage.check;

import java.util.List;

/**
 * A page that is open for reading.
 *
 * @param index its place in the column
 */
public record StoredPage(
        int index, long rowCount, Slice encoding, List<ByteSource> buffers, Decompressor decompressor) {
    public ByteSource buffer(int number) {
        check(number >= 0 && number < buffers.size(), "a page lacks one of its buffers");
        return buffers.get(number);
    }

    /** Returns a whole buffer, valid for as long as the page is open. */
    public Slice bytesOf(int number) {
        ByteSource buffer = buffer(number);
        return buffer.slice(0, buffer.size());
    }

    /** Says that reading will go on up to this row, and guesses that each buffer is spread evenly over the rows. */
    public void readAheadTo(long endRow) {
        double share = (double) endRow / rowCount;
        for (ByteSource buffer : buffers) {
            buffer.readAheadTo((long) Math.ceil(buffer.size() * share));
        }
    }
}
