package io.flinklance.internal.connector.model;

/** Says what a read does about rows that a version changed or removed. */
public enum ChangeMode {
    APPEND,
    FULL,
    APPEND_IGNORE_CHANGES
}
