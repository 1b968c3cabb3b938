package io.flinklance.internal.store.http;

/**
 * Loads the classes that only a client's closing needs, before it is closed. Flink's JobManager closes a finished job's
 * class loader while its sources are still closing. A class that is missing then would leave the client's threads
 * running for ever.
 */
final class EarlyLoading {
    private EarlyLoading() {}

    /** Loads each class with its anonymous ones, among which are the tables of its switches. */
    static void of(Class<?>... types) {
        for (Class<?> type : types) {
            try {
                Class.forName(type.getName(), true, type.getClassLoader());
                for (int number = 1; ; number++) {
                    Class.forName(type.getName() + "$" + number, true, type.getClassLoader());
                }
            } catch (ClassNotFoundException e) {
                // Anonymous classes are numbered without gaps, so that was the last.
            }
        }
    }
}
