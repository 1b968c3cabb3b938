package io.flinklance.benchmarks.remote;

import static io.flinklance.benchmarks.proxy.Figures.RECEIVED;
import static io.flinklance.benchmarks.proxy.Figures.REQUESTS;
import static io.flinklance.benchmarks.proxy.Figures.ROUND_TRIPS;
import static io.flinklance.benchmarks.proxy.Figures.SECONDS;

import io.flinklance.benchmarks.proxy.Figures;
import io.flinklance.benchmarks.support.MarkdownTable;
import io.flinklance.benchmarks.support.Stats;
import java.util.List;
import java.util.Map;

/**
 * Sets each case's figures against its target.
 *
 * @param delaySeconds of each request
 */
record CaseReport(Map<String, List<Double>> reports, double delaySeconds) {
    private static final int OVERLAP = 32;
    private static final int SLACK = 3;

    /** Twice the size counts as linear up to this many times the requests. Quadratic would be 4. */
    private static final double LINEAR = 2.2;

    /** @param found what the target is about, if the other columns do not show it */
    private record Verdict(String target, String found, boolean met) {}

    String markdown(List<Case> cases) {
        MarkdownTable table = new MarkdownTable("Case", "Time", "Requests", "In sequence", "Target", "Found", "Met");
        for (Case each : cases) {
            Figures figures = figures(each);
            Verdict verdict = judge(each, figures);
            table.row(
                    each.title(),
                    figures.time(),
                    figures.count(REQUESTS),
                    figures.count(ROUND_TRIPS),
                    verdict.target(),
                    figures.completed() ? verdict.found() : "",
                    figures.completed() && verdict.met() ? "yes" : "no");
        }
        return table.toString();
    }

    Figures figures(Case each) {
        return new Figures(each.label(), reports);
    }

    private Verdict judge(Case each, Figures figures) {
        return switch (each) {
            case UPSERT -> under(4, figures);
            case EXPIRE -> under(10, figures);
            case APPEND -> new Verdict("at most 3 in sequence", "", figures.get(ROUND_TRIPS) <= 3);
            case UPSERT_BESIDE_OURS, UPSERT_BESIDE_LANCE_CORE -> redoesLittle(figures);
            case FILL_HALF -> readsLittle(figures);
            case FILL -> linear(figures, figures(Case.FILL_HALF));
            case KEY_INDEX, FOLD, CATCH_UP, SCAN_JOB, SCAN -> overlapped(figures);
        };
    }

    private static Verdict under(int seconds, Figures figures) {
        return new Verdict("under " + seconds + " s", "", figures.get(SECONDS) < seconds);
    }

    private Verdict overlapped(Figures figures) {
        double ideal = figures.get(REQUESTS) * delaySeconds / OVERLAP;
        double times = figures.get(SECONDS) / ideal;
        return new Verdict(
                "within " + SLACK + "x of requests × delay ÷ " + OVERLAP,
                Stats.ratio(times) + " of " + Stats.seconds(ideal),
                times <= SLACK);
    }

    /** A commit that lost no race has shown nothing. */
    private static Verdict redoesLittle(Figures figures) {
        return new Verdict(
                "commits; redoes only what the winner touched",
                "races lost: " + figures.count(UpsertCases.LOST_RACES) + "; extra requests: "
                        + figures.count(UpsertCases.EXTRA_REQUESTS) + "; files redone: "
                        + figures.count(UpsertCases.FILES_REDONE) + " for "
                        + figures.count(UpsertCases.TOUCHED_BY_RIVAL) + " touched",
                figures.get(UpsertCases.LOST_RACES) > 0
                        && figures.get(UpsertCases.FILES_REDONE) <= figures.get(UpsertCases.TOUCHED_BY_RIVAL));
    }

    private static Verdict readsLittle(Figures figures) {
        double times = figures.get(RECEIVED) / figures.get(FillCase.STAGED_BYTES);
        return new Verdict(
                "reads at most 2x the staged bytes",
                Stats.ratio(times) + " of " + figures.bytes(FillCase.STAGED_BYTES),
                times <= 2);
    }

    private static Verdict linear(Figures whole, Figures half) {
        Verdict bytes = readsLittle(whole);
        if (!half.wasTried()) {
            return bytes;
        }
        double growth = whole.get(REQUESTS) / half.get(REQUESTS);
        return new Verdict(
                bytes.target() + "; at most " + LINEAR + "x the half's requests",
                bytes.found() + "; " + Stats.ratio(growth),
                bytes.met() && half.completed() && growth <= LINEAR);
    }
}
