package io.flinklance.benchmarks.proxy;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** The requests that went through a proxy, in the order of their arrival. */
public record Traffic(List<Exchange> exchanges) {
    /**
     * A request and its reply. The bytes are those of the bodies.
     *
     * @param range the header of that name, or empty
     * @param roundTrip one more than the highest among the requests that were answered before this one came
     * @param status is 0 if there was no reply yet
     * @param serverMillis from the request's first byte to the reply's, without the delay
     */
    public record Exchange(
            String method,
            String target,
            String range,
            int roundTrip,
            double startMillis,
            int status,
            double serverMillis,
            long sent,
            long received) {}

    public int requests() {
        return exchanges.size();
    }

    public long requests(String method, String partOfTarget) {
        return exchanges.stream()
                .filter(each -> each.method().equals(method) && each.target().contains(partOfTarget))
                .count();
    }

    /** The longest chain of requests of which each came after the reply to the one before. */
    public int roundTrips() {
        return exchanges.stream().mapToInt(Exchange::roundTrip).max().orElse(0);
    }

    public long sent() {
        return exchanges.stream().mapToLong(Exchange::sent).sum();
    }

    public long received() {
        return exchanges.stream().mapToLong(Exchange::received).sum();
    }

    /** A line for each request, below a line of headings. */
    public String trace() {
        return exchanges.stream()
                .map(each -> String.format(
                        Locale.ROOT,
                        "%9.1f %5d %9.1f %6d %9d %9d %s %s %s%n",
                        each.startMillis(),
                        each.roundTrip(),
                        each.serverMillis(),
                        each.status(),
                        each.sent(),
                        each.received(),
                        each.method(),
                        each.target(),
                        each.range()))
                .collect(Collectors.joining("", " start ms  trip server ms status      sent  received request\n", ""));
    }
}
