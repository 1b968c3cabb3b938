package io.flinklance.maintenance;

/** Hears how far long work has come. It is called often, on the working thread. */
@FunctionalInterface
public interface Progress {
    Progress NONE = (stage, done, total) -> {};

    /** @param stage what is being counted, such as "rewriting rows" */
    void report(String stage, long done, long total);
}
