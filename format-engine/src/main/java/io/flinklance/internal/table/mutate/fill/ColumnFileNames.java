package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.table.manifest.DataFile;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Names a fill's column files. One that covers only part of its fragment says how many rows, which a manifest has no
 * place for, so that any later job knows when the fragment is complete. The count steers when to publish, never what.
 */
final class ColumnFileNames {
    private static final Pattern PARTIAL = Pattern.compile("-filled-(\\d{1,10})\\.lance$");

    private ColumnFileNames() {}

    static String complete() {
        return stem() + ".lance";
    }

    static String partial(long filledRows) {
        return stem() + "-filled-" + filledRows + ".lance";
    }

    /** Returns 0 unless a fill wrote the file for part of its fragment. */
    static long filledRows(DataFile file) {
        Matcher partial = PARTIAL.matcher(file.path());
        return partial.find() ? Long.parseLong(partial.group(1)) : 0;
    }

    private static String stem() {
        return DataFile.DIRECTORY + "/" + UUID.randomUUID().toString().replace("-", "");
    }
}
