package io.flinklance.internal.store.remote;

/**
 * Says how to reach a service, and as whom. Stores whose settings are equal share one client, so {@code equals} must
 * cover the credentials, and {@code toString} must not show them.
 */
public interface RemoteSettings {
    /** Makes the client, at the first request of any store with these settings. */
    RemoteClient connect();
}
