package io.flinklance.internal.store;

/**
 * A provider that is asked after all others. It is a service of its own, so that a job's jar which does not merge the
 * service files of its libraries still finds both kinds.
 */
public interface FallbackStoreProvider extends StoreProvider {}
