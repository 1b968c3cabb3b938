package io.flinklance.benchmarks.remote;

import io.flinklance.benchmarks.proxy.Meter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The child JVM that runs some cases, one after the other. It makes a table when the first case needs it. */
final class CaseRunner {
    private final Meter meter;
    private final Fixtures fixtures;
    private @Nullable UpsertCases upserts;
    private @Nullable HistoryCases history;

    private CaseRunner(Meter meter) {
        this.meter = meter;
        this.fixtures = new Fixtures(meter);
    }

    public static void main(String[] args) {
        Meter.runChild(args, (meter, labels) -> {
            CaseRunner runner = new CaseRunner(meter);
            for (Case each : Case.named(List.of(labels.split(",")))) {
                meter.begin(each.label());
                runner.run(each);
            }
        });
    }

    private void run(Case each) throws Exception {
        switch (each) {
            case KEY_INDEX -> upserts().buildIndex();
            case UPSERT -> upserts().commitAlone();
            case UPSERT_BESIDE_OURS -> upserts().commitBeside(Rival.Kind.OURS);
            case UPSERT_BESIDE_LANCE_CORE -> upserts().commitBeside(Rival.Kind.LANCE_CORE);
            case FILL_HALF -> FillCase.run(meter, fixtures, FillCase.ROWS / 2, FillCase.FILES / 2);
            case FILL -> FillCase.run(meter, fixtures, FillCase.ROWS, FillCase.FILES);
            case APPEND -> AppendCase.run(meter, fixtures);
            case FOLD -> FoldCase.run(meter, fixtures);
            case CATCH_UP -> history().catchUp();
            case SCAN_JOB -> history().scanInJob();
            case SCAN -> history().scan();
            case EXPIRE -> history().expire();
        }
    }

    private UpsertCases upserts() {
        if (upserts == null) {
            upserts = new UpsertCases(meter, fixtures);
        }
        return upserts;
    }

    private HistoryCases history() {
        if (history == null) {
            history = new HistoryCases(meter, fixtures);
        }
        return history;
    }
}
