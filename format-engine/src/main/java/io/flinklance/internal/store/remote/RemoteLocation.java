package io.flinklance.internal.store.remote;

import org.jspecify.annotations.Nullable;

/**
 * A directory in a bucket.
 *
 * @param uri is what messages show
 * @param prefix has no slash at either end
 * @param whyReadOnly completes "Cannot write to URI ", if nothing may be written here
 */
public record RemoteLocation(
        String uri, String bucket, String prefix, @Nullable String whyReadOnly) {
    public RemoteLocation(String uri, String bucket, String prefix) {
        this(uri, bucket, prefix, null);
    }
}
