package io.flinklance.benchmarks.remote;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** What is measured on our side alone, in the order in which it runs. Cases that share a table rely on that order. */
enum Case {
    KEY_INDEX("The key index of 500 fragments after a restart"),
    UPSERT("An upsert commit that touches 500 fragments"),
    UPSERT_BESIDE_OURS("The same beside a writer of ours"),
    UPSERT_BESIDE_LANCE_CORE("The same beside lance-core"),
    FILL_HALF("Publishing 40,000 vectors from 48 staged files"),
    FILL("Publishing 80,000 vectors from 96 staged files"),
    APPEND("An append commit"),
    FOLD("A fold of 80 groups"),
    CATCH_UP("A job that catches up over 2,000 versions"),
    SCAN_JOB("A job that scans 2,000 small fragments"),
    SCAN("The same scan through the table API"),
    EXPIRE("Expiring 2,000 versions");

    private final String title;

    Case(String title) {
        this.title = title;
    }

    static List<String> labels() {
        return Arrays.stream(values()).map(Case::label).toList();
    }

    /** Returns them in their own order. */
    static List<Case> named(List<String> labels) {
        return Arrays.stream(values())
                .filter(each -> labels.contains(each.label()))
                .toList();
    }

    String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    String title() {
        return title;
    }
}
