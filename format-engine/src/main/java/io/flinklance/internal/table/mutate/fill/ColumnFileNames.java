package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.table.commit.DataFileNames;
import io.flinklance.internal.table.manifest.DataFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Names a fill's column files. One that covers only part of its fragment says how many rows, which a manifest has no
 * place for, so that any later job knows when the fragment is complete. The count steers when to publish, never what.
 */
public final class ColumnFileNames {
    private static final Pattern PARTIAL = Pattern.compile("-filled-(\\d{1,10})\\.lance$");

    private final DataFileNames names = new DataFileNames();

    /** Returns the key for a file whose columns no backfill has left unfinished, or for an overlay. */
    String complete() {
        return DataFile.DIRECTORY + "/" + names.next();
    }

    String partial(long filledRows) {
        return DataFile.DIRECTORY + "/" + names.next("-filled-" + filledRows);
    }

    /** Returns 0 unless a fill wrote the file for part of its fragment. */
    public static long filledRows(DataFile file) {
        Matcher partial = PARTIAL.matcher(file.path());
        return partial.find() ? Long.parseLong(partial.group(1)) : 0;
    }
}
