package io.flinklance.internal.store.remote;

/** The connections and credentials for one service. It is thread-safe. */
public interface RemoteClient extends AutoCloseable {
    /** Makes no request. It is called once for each name. */
    Bucket bucket(String name);

    /** Ends every thread and connection. */
    @Override
    void close();
}
