package io.flinklance.internal.table.manifest;

/** Decoded metadata that never changes, and that a cache bounded in bytes may therefore keep. */
public interface Cacheable {
    long heapBytes();
}
