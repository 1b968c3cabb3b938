package io.flinklance.cli.internal.command;

import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.TableHandle;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** A command whose first argument is an existing table. */
abstract class TableCommand extends BaseCommand {
    static final String TABLE_HELP = "A directory, or a file: or s3: URI.";

    @Parameters(index = "0", paramLabel = "TABLE", description = TABLE_HELP)
    String path;

    @Mixin
    StorageOptions storage;

    /** Refuses wrong usage before the table is touched. */
    void checkUsage() {}

    abstract void run(TableHandle table) throws Exception;

    @Override
    final void run() throws Exception {
        checkUsage();
        try (TableHandle table = TableHandle.open(TableContext.open(path, storage.options()))) {
            run(table);
        }
    }
}
