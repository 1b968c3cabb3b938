package io.flinklance.internal.table.manifest;

import org.jspecify.annotations.Nullable;

/**
 * Another directory that holds some of a table's files.
 *
 * @param tableRoot whether the directory is laid out as a table, and not a plain directory of data files
 */
public record BasePath(int id, @Nullable String name, boolean tableRoot, String uri) {}
