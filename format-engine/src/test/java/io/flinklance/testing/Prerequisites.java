package io.flinklance.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

/** What a test needs beyond a JDK and Maven, as named by an environment variable. */
public final class Prerequisites {
    private Prerequisites() {}

    /** The variable's value. Without one the test is skipped with the advice, or fails in CI. */
    public static String require(String variable, String advice) {
        String value = System.getenv(variable);
        if (value == null && Boolean.parseBoolean(System.getenv("CI"))) {
            throw new AssertionError(variable + " must be set in CI");
        }
        assumeTrue(value != null, advice);
        return value;
    }
}
