package io.flinklance.benchmarks.proxy;

import io.flinklance.benchmarks.support.Stats;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What the {@link Meter} of a child reported about one step. */
public record Figures(String step, Map<String, List<Double>> reports) {
    public static final String SECONDS = "seconds";
    public static final String REQUESTS = "requests";
    public static final String ROUND_TRIPS = "round trips";
    public static final String SENT = "sent";
    public static final String RECEIVED = "received";
    static final String STOPPED = "stopped";
    static final String FAILED = "failed";

    static String key(String step, String figure) {
        return step + ": " + figure;
    }

    public boolean has(String figure) {
        return reports.containsKey(key(step, figure));
    }

    /** The median of the step's runs, or NaN if there was none. */
    public double get(String figure) {
        List<Double> values = reports.get(key(step, figure));
        return values == null ? Double.NaN : Stats.median(values);
    }

    /** Whether it threw or gave wrong rows. */
    public boolean failed() {
        return has(FAILED);
    }

    /** Whether it passed its time limit. The figures then say how far it had come. */
    public boolean stopped() {
        return has(STOPPED);
    }

    public boolean completed() {
        return has(SECONDS) && !failed() && !stopped();
    }

    /** Whether a child got as far as this step. */
    public boolean wasTried() {
        return has(SECONDS) || failed();
    }

    public String time() {
        if (stopped()) {
            return "over the limit";
        }
        return completed() ? Stats.seconds(get(SECONDS)) : failed() ? "failed" : "not run";
    }

    public String count(String figure) {
        return has(figure) ? String.format(Locale.ROOT, "%,.0f", get(figure)) : "";
    }

    public String bytes(String figure) {
        return has(figure) ? Stats.bytes(get(figure)) : "";
    }
}
