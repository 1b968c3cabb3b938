package io.flinklance.internal.store.s3;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.StoreProvider;
import io.flinklance.internal.store.remote.RemoteLocation;
import io.flinklance.internal.store.remote.RemoteStore;
import java.util.Map;
import java.util.Set;

/** Opens directories of S3 and of compatible servers. */
public final class S3StoreProvider implements StoreProvider {
    @Override
    public boolean supports(String scheme) {
        return Set.of("s3", "s3a", "s3+ddb").contains(scheme);
    }

    @Override
    public boolean sharesOption(String name) {
        return S3Settings.NAMES.contains(S3Settings.plainName(name));
    }

    @Override
    public String canonical(String uri) {
        return uri.replaceFirst("^s3a:", "s3:");
    }

    @Override
    public ObjectStore open(String uri, Map<String, String> options) {
        RemoteLocation location = S3Location.parse(uri);
        S3Settings settings = new S3Settings(options);
        return new RemoteStore(location, settings, settings.limits());
    }
}
