package io.flinklance.internal.table.manifest;

/** Says how a column group came to be, which decides whether new columns join it. The names are those of the format. */
public enum GroupKind {
    NAMED,
    AUTOMATIC,
    FILLED
}
