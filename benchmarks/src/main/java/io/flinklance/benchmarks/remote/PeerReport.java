package io.flinklance.benchmarks.remote;

import io.flinklance.benchmarks.peers.RemoteTrial;
import io.flinklance.benchmarks.proxy.Figures;
import io.flinklance.benchmarks.support.MarkdownTable;
import io.flinklance.benchmarks.support.Stats;
import java.util.List;
import java.util.Map;

/** Sets each peer's jobs against ours of the same run. */
record PeerReport(Map<String, List<Double>> reports) {
    private static final String OURS = "ours";
    private static final double TARGET = 1.5;

    String markdown(List<String> steps, List<String> contenders) {
        MarkdownTable table = new MarkdownTable(
                "Job", "Contender", "Time", "Requests", "Sent", "Received", "Checksum", "Our speed", "At least 1.5x");
        for (String step : steps) {
            Figures ours = figures(OURS, step);
            for (String contender : contenders) {
                Figures figures = figures(contender, step);
                boolean compared = !contender.equals(OURS) && ours.completed() && figures.completed();
                double ratio = figures.get(Figures.SECONDS) / ours.get(Figures.SECONDS);
                table.row(
                        step,
                        RemoteTrial.title(contender),
                        figures.time(),
                        figures.count(Figures.REQUESTS),
                        figures.bytes(Figures.SENT),
                        figures.bytes(Figures.RECEIVED),
                        figures.completed() ? String.format("%08x", (long) figures.get(RemoteTrial.CHECKSUM)) : "",
                        compared ? Stats.ratio(ratio) : "",
                        contender.equals(OURS) || !ours.wasTried() ? "" : compared && ratio >= TARGET ? "yes" : "no");
            }
        }
        return table.toString();
    }

    Figures figures(String contender, String step) {
        return new Figures(RemoteTrial.stepName(contender, step), reports);
    }
}
