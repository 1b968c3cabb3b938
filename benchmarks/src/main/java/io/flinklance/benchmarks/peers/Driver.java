package io.flinklance.benchmarks.peers;

/** Writes and scans one workload with one system. */
interface Driver extends AutoCloseable {
    record Scan(double seconds, long checksum) {}

    /** Makes a table at an unused path or URI. Returns the seconds until its rows were committed. */
    double write(String table) throws Exception;

    /** The table whose scans are measured: the written one, unless the driver makes another in the spare directory. */
    default String tableToScan(String written, String spare) throws Exception {
        return written;
    }

    Scan scan(String table) throws Exception;

    @Override
    void close();
}
