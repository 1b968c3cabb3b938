package io.flinklance.internal.table.lineage;

import io.flinklance.internal.table.manifest.Transaction;

/** What a commit can have done to the meaning of field ids and fragment ids. */
public enum CommitEffect {
    /** The fields and fragments that stay have their ids. */
    EDIT,
    /** This is an edit that may also have cast a field, which gives it a new id. */
    EDIT_OR_CAST,
    /** Ids start again. */
    OVERWRITE,
    /** Ids mean what they meant in the version that came back. */
    RESTORE,
    /** The transaction has expired, was never written, or is of a kind that this release does not know. */
    UNKNOWN;

    static CommitEffect of(Transaction transaction) {
        return switch (transaction.kind()) {
            case OVERWRITE -> OVERWRITE;
            case RESTORE -> RESTORE;
            case UNKNOWN -> UNKNOWN;
            case MERGE -> transaction.isGrouped() ? EDIT : EDIT_OR_CAST;
            default -> EDIT;
        };
    }

    boolean isEdit() {
        return this == EDIT || this == EDIT_OR_CAST;
    }
}
