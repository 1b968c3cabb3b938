package io.flinklance.source.internal;

import java.io.Serializable;
import java.time.Instant;

/** Says where a read begins. */
public sealed interface Start extends Serializable {
    /** The read emits the rows of the newest version if {@code fullScan}, and then the changes after it. */
    record Latest(boolean fullScan) implements Start {}

    record Earliest() implements Start {}

    record FromVersion(long version) implements Start {}

    record FromTime(Instant time) implements Start {}

    /** The read emits the rows of one version, and nothing after it. */
    sealed interface OneVersion extends Start {}

    record AtLatest() implements OneVersion {}

    record AtVersion(long version) implements OneVersion {}

    record AtTime(Instant time) implements OneVersion {}

    record AtTag(String tag) implements OneVersion {}
}
