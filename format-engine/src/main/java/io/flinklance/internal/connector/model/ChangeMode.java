package io.flinklance.internal.connector.model;

/** What to do about rows that a version changed or removed. */
public enum ChangeMode {
    APPEND,
    FULL,
    APPEND_IGNORE_CHANGES
}
