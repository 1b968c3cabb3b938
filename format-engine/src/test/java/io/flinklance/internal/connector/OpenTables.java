package io.flinklance.internal.connector;

import io.flinklance.internal.table.TableContext;

/** Lets a test that holds the engine's handle go through the door with it. */
public final class OpenTables {
    private OpenTables() {}

    public static OpenTable over(TableContext context) {
        return new OpenTable(context);
    }
}
