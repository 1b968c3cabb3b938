package io.flinklance.maintenance;

import java.util.List;

/** The upkeep of one table. Every call is safe beside running jobs, and may be killed at any point. */
public interface Maintenance {
    /** Merges small fragments and drops deleted rows. The rows that it rewrites keep their order. */
    CompactionResult compact(CompactionOptions options, Progress progress);

    /**
     * Removes old versions, the files that only they use, and old files that no version uses. It keeps the newest
     * version, and whatever a tag, branch, consumer or published view needs.
     *
     * @param dryRun true to report what would be removed and remove nothing
     */
    ExpiryResult expire(Retention retention, boolean dryRun, Progress progress);

    /** Checks that every file of the newest version, or of all versions, exists and decodes. */
    Verification verify(boolean allVersions, Progress progress);

    /**
     * Makes or refreshes a read-only flat table in another directory that points at this table's files, so that stock
     * Lance can read a grouped table. Returns the version that the view now shows.
     */
    long publish(String viewPath);

    /** Removes a view, and lets expiry have the versions that it showed. */
    void unpublish(String viewPath);

    /** Names a version and keeps it from expiry. It fails if the name is taken by another version. */
    void createTag(String name, long version);

    void deleteTag(String name);

    /** Returns the tags of the table's main branch, by name. */
    List<Tag> tags();

    /** Returns the consumers, by id. */
    List<ConsumerPosition> consumers();

    /** Makes a job with this consumer id and no state start with the changes of a version. Stop the job first. */
    void resetConsumer(String id, long nextVersion);

    void deleteConsumer(String id);
}
