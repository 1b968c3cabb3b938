package io.flinklance.internal.table.manifest;

import java.util.Set;

/**
 * What a version changed of the one before it. A reader that neither part concerns needs nothing but the root.
 *
 * @param rows whether a fragment came or went, or rows were deleted
 * @param columnIds the top-level columns that may have other values in fragments which both versions have
 */
public record CommitScope(boolean rows, Set<Integer> columnIds) {}
