package io.flinklance.internal.table.manifest;

/** The operation that a transaction records. The names are those of the format, except for {@link #UNKNOWN}. */
public enum TransactionKind {
    APPEND,
    DELETE,
    OVERWRITE,
    CREATE_INDEX,
    REWRITE,
    MERGE,
    RESTORE,
    RESERVE_FRAGMENTS,
    UPDATE,
    PROJECT,
    UPDATE_CONFIG,
    DATA_REPLACEMENT,
    UPDATE_MEM_WAL_STATE,
    CLONE,
    UPDATE_BASES,
    DATA_OVERLAY,
    UNKNOWN
}
