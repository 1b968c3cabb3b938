package io.flinklance.internal.store.remote;

import io.flinklance.internal.store.Keys;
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
    /** Takes the path after the bucket's name as it was given, with any number of slashes. */
    public static RemoteLocation of(String scheme, String bucket, @Nullable String path, @Nullable String whyReadOnly) {
        String prefix = path == null ? "" : path.replaceAll("/+", "/").replaceAll("^/|/$", "");
        return new RemoteLocation(Keys.join(scheme + "://" + bucket, prefix), bucket, prefix, whyReadOnly);
    }
}
