package io.flinklance.internal.store.azure;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.remote.RemoteLocation;
import java.util.Map;

/** The service that the jar {@code flink-lance-azure} supplies. */
public interface AzureStores {
    /** Takes the options under the names of {@link AzureOptions#NAMES}. */
    ObjectStore open(RemoteLocation location, Map<String, String> options);
}
