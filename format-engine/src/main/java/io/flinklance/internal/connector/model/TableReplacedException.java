package io.flinklance.internal.connector.model;

import io.flinklance.CommitConflictException;

/** Work was done for a table that has since been dropped, whether or not another one has taken its path. */
public final class TableReplacedException extends CommitConflictException {
    private static final long serialVersionUID = 1L;

    /** @param evidence how that shows, as a clause */
    public TableReplacedException(String table, String evidence) {
        super("The table at " + table + " was replaced or dropped while it was in use: " + evidence
                + ". Nothing was committed. Start again to work on the table that is there now.");
    }
}
