package io.flinklance.maintenance;

import java.util.List;

/**
 * Says what was checked and what is wrong.
 *
 * @param problems empty for a sound table; each names its version and file
 */
public record Verification(long versions, long files, List<String> problems) {
    public Verification {
        problems = List.copyOf(problems);
    }
}
