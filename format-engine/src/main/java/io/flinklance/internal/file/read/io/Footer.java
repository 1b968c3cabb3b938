package io.flinklance.internal.file.read.io;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.FileFormat;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.Limits;
import java.util.Optional;

/**
 * The end of a data file.
 *
 * @param columnTable where the position and size of each column's metadata are listed
 * @param bufferTable where those of the global buffers are; the first buffer is the file's descriptor
 */
record Footer(FileVersion version, long columnTable, long bufferTable, int columnCount) {
    static final int ENTRY_BYTES = 16;

    /** Returns nothing for a file of version 0.1, which ends differently. */
    static Optional<Footer> read(FileBytes file) {
        Slice ending = file.slice(Math.max(0, file.size() - Long.BYTES), Math.min(file.size(), Long.BYTES));
        check(
                ending.length() == Long.BYTES && ending.number(4, Integer.BYTES) == FileFormat.MAGIC,
                "it is cut short, or is not a Lance file");
        int major = (int) ending.number(0, Short.BYTES);
        int minor = (int) ending.number(2, Short.BYTES);
        if (FileVersion.isLegacy(major, minor)) {
            return Optional.empty();
        }
        if (minor > 3 || (major != 0 && major != 2)) {
            throw Damage.unknown("file version, " + major + "." + minor);
        }
        FileVersion version = FileVersion.of(major, minor);
        Slice footer = file.slice(file.size() - FileFormat.FOOTER_BYTES, FileFormat.FOOTER_BYTES);
        int columnCount = Damage.atMost(footer.number(28, Integer.BYTES), Limits.MAX_FIELDS, "its column count");
        long columnTable = footer.number(8, Long.BYTES);
        file.checkRange(columnTable, (long) columnCount * ENTRY_BYTES);
        return Optional.of(new Footer(version, columnTable, footer.number(16, Long.BYTES), columnCount));
    }

    long columnEntry(int column) {
        if (column >= columnCount) {
            throw Damage.of("it has " + columnCount + " columns, but the table names column " + column);
        }
        return columnTable + (long) column * ENTRY_BYTES;
    }
}
