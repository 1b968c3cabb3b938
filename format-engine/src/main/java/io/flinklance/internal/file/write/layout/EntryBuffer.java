package io.flinklance.internal.file.write.layout;

import io.flinklance.internal.file.write.io.ByteBuilder;

/** Holds the entries of the page that a leaf is filling. A page without lists or nulls stores nothing. */
final class EntryBuffer {
    private final ByteBuilder continued = new ByteBuilder();
    private final ByteBuilder codes = new ByteBuilder();
    private int count;

    int count() {
        return count;
    }

    boolean hasCodes() {
        return codes.size() > 0;
    }

    int code(int entry) {
        return entry < codes.size() ? codes.array()[entry] & 0xFF : 0;
    }

    int continued(int entry) {
        return entry < continued.size() ? continued.array()[entry] : 0;
    }

    void add(Entries entries) {
        byte[] addedContinued = entries.continued();
        if (addedContinued != null) {
            continued.put(addedContinued, 0, entries.count());
        }
        byte[] addedCodes = entries.codes();
        if (addedCodes != null) {
            codes.repeat(0, count - codes.size());
            codes.put(addedCodes, 0, entries.count());
        }
        count += entries.count();
    }

    /** Adds entries that are in no list and share one code. */
    void add(int code, int entries) {
        if (code != 0) {
            codes.repeat(0, count - codes.size());
            codes.repeat(code, entries);
        }
        count += entries;
    }

    long sizeBytes() {
        return (long) continued.size() + codes.size();
    }

    long capacityBytes() {
        return (long) continued.capacity() + codes.capacity();
    }

    void clear() {
        continued.clear();
        codes.clear();
        count = 0;
    }

    void release() {
        clear();
        continued.release();
        codes.release();
    }
}
