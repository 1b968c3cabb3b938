package io.flinklance.benchmarks.proxy;

import io.flinklance.benchmarks.support.Arguments;
import io.flinklance.benchmarks.support.ChildJvm;
import java.time.Duration;
import java.util.Arrays;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * Measures steps through a proxy in a child JVM, and reports them for {@link Figures} to read. A step that fails or
 * passes its time limit is reported as such and ends the JVM, since nothing else would stop its threads.
 */
public final class Meter {
    /** Preparing and checking a step may take this many times its limit. */
    private static final int PATIENCE = 4;

    private final Arguments arguments;
    private final Bucket direct;
    private final DelayingProxy proxy;
    private final Timer timer = new Timer("time-limit", true);
    private @Nullable TimerTask deadline;
    private String name = "";

    /** Work that may throw. */
    public interface Step {
        void run() throws Exception;
    }

    /** What a child does with its meter. */
    public interface Program {
        void run(Meter meter, String subject) throws Exception;
    }

    private Meter(Arguments arguments, Bucket direct) {
        this.arguments = arguments;
        this.direct = direct;
        this.proxy = newProxy();
    }

    /**
     * Is the whole of a child's main method.
     *
     * @param args the server's port, what the child is to measure, and then all of the benchmark's arguments
     */
    @SuppressWarnings("CatchAndPrintStackTrace") // The parent shows this JVM's output.
    public static void runChild(String[] args, Program program) {
        Meter meter = new Meter(
                Arguments.ofCommandLine(Arrays.copyOfRange(args, 2, args.length)),
                new Bucket(Integer.parseInt(args[0])));
        try {
            program.run(meter, args[1]);
        } catch (Throwable failure) {
            failure.printStackTrace();
            meter.report(Figures.FAILED, 1);
        }
        Runtime.getRuntime().halt(0);
    }

    public Arguments arguments() {
        return arguments;
    }

    /** The bucket with no delay, for fixtures and checks. */
    public Bucket direct() {
        return direct;
    }

    public Bucket delayed() {
        return new Bucket(proxy.port());
    }

    /** A proxy for another client, whose requests are as slow but do not count. The caller closes it. */
    public DelayingProxy newProxy() {
        return new DelayingProxy(direct.port(), Duration.ofMillis(arguments.number("delay-ms")));
    }

    /** Names the step that the following reports, and any failure, belong to. */
    public void begin(String step) {
        System.err.println("Running " + step);
        name = step;
        limitPreparation();
    }

    /** Measures by the wall clock. */
    public Traffic time(Step step) throws Exception {
        return measure(() -> {
            long start = System.nanoTime();
            step.run();
            return (double) (System.nanoTime() - start) / 1e9;
        });
    }

    /** Measures a step that returns its own seconds. */
    public Traffic measure(Callable<Double> step) throws Exception {
        long limit = arguments.number("limit-seconds");
        endAfter(limit, () -> {
            report((double) limit, proxy.traffic());
            report(Figures.STOPPED, 1);
        });
        proxy.reset();
        double seconds = step.call();
        Traffic traffic = proxy.traffic();
        limitPreparation();
        report(seconds, traffic);
        return traffic;
    }

    /** Counts the requests of a step that only prepares another. */
    public Traffic count(Step step) throws Exception {
        proxy.reset();
        step.run();
        return proxy.traffic();
    }

    public void report(String figure, double value) {
        ChildJvm.report(Figures.key(name, figure), value);
    }

    private void report(double seconds, Traffic traffic) {
        if (arguments.isOn("trace")) {
            System.err.print("Trace of " + name + "\n" + traffic.trace());
        }
        report(Figures.SECONDS, seconds);
        report(Figures.REQUESTS, traffic.requests());
        report(Figures.ROUND_TRIPS, traffic.roundTrips());
        report(Figures.SENT, (double) traffic.sent());
        report(Figures.RECEIVED, (double) traffic.received());
    }

    private void limitPreparation() {
        long limit = PATIENCE * arguments.number("limit-seconds");
        endAfter(limit, () -> {
            System.err.println("Preparing or checking " + name + " took over " + limit + " s. Raise --limit-seconds.");
            report(Figures.FAILED, 1);
        });
    }

    private void endAfter(long seconds, Runnable lastWords) {
        if (deadline != null) {
            deadline.cancel();
        }
        deadline = new TimerTask() {
            @Override
            public void run() {
                lastWords.run();
                Runtime.getRuntime().halt(0);
            }
        };
        timer.schedule(deadline, Duration.ofSeconds(seconds).toMillis());
    }
}
