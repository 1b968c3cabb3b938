package io.flinklance.benchmarks.peers;

/** A driver that can also keep a table by its key, the column {@code id}. */
interface StreamingDriver extends Driver {
    /** Makes a table with that key and the workload's first rows, in a batch job. */
    void load(String table, long rows) throws Exception;

    /** Streams the upserts into a loaded table. Returns the seconds until they were committed. */
    double upsert(String table, Upserts upserts) throws Exception;
}
