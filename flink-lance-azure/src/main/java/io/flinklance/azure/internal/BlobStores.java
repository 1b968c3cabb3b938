package io.flinklance.azure.internal;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.azure.AzureStores;
import io.flinklance.internal.store.remote.RemoteLocation;
import io.flinklance.internal.store.remote.RemoteStore;
import io.flinklance.internal.store.remote.RequestLimits;
import java.util.Map;

/** The engine's way into this jar. */
public final class BlobStores implements AzureStores {
    @Override
    public ObjectStore open(RemoteLocation location, Map<String, String> options) {
        return new RemoteStore(location, AzureSettings.of(options, System.getenv()), RequestLimits.of(options));
    }
}
