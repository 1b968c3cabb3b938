package io.flinklance.internal.table.manifest;

import io.flinklance.internal.schema.OpaqueBytes;

/**
 * Makes a data file the holder of only some rows of its fragment: its n-th row is the value at the n-th covered offset.
 *
 * @param level its place above the column's whole file, from 1. A higher overlay wins over a lower one, and a new one
 *     takes the place of those at its level and above.
 * @param coverage the covered offsets, as a portable Roaring bitmap
 */
public record Overlay(int level, OpaqueBytes coverage) {
    /** A column of a fragment gets at most this many overlays. */
    public static final int MAX_LEVEL = 4;
}
