package io.flinklance.internal.store;

import java.time.Instant;

/**
 * An object's key relative to the store's root, its size in bytes and its time of writing.
 *
 * @param tag differs between two objects that had this key and different contents
 */
public record ObjectInfo(String key, long size, Instant modified, String tag) {
    /** Derives the tag from the time, for a store whose times are fine enough to tell objects apart. */
    public ObjectInfo(String key, long size, Instant modified) {
        this(key, size, modified, size + "@" + modified);
    }

    public ObjectInfo withKey(String newKey) {
        return new ObjectInfo(newKey, size, modified, tag);
    }

    /** Returns the key without its directory. */
    public String name() {
        return key.substring(key.lastIndexOf('/') + 1);
    }
}
