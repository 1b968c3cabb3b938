package io.flinklance.internal.file.write;

import io.flinklance.internal.schema.FileVersion;

/** A finished data file, with the field ids that it holds and the column of each. */
public record WrittenFile(long rowCount, long sizeBytes, int[] fieldIds, int[] columnIndices, FileVersion version) {}
