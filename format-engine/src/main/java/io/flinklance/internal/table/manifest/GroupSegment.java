package io.flinklance.internal.table.manifest;

/** A reference from a group manifest to an earlier one of its group, with the range of fragment ids that it lists. */
public record GroupSegment(String path, long sizeBytes, long minFragmentId, long maxFragmentId) {}
