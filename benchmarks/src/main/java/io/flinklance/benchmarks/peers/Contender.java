package io.flinklance.benchmarks.peers;

import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** The systems that are compared, in the order of the report. */
enum Contender {
    GENERATOR("Flink, generator to discard"),
    OURS("Flink + flink-lance"),
    OURS_FSYNC("Flink + flink-lance, fsync on"),
    OURS_ZSTD("Flink + flink-lance, zstd"),
    LANCE_CORE("Flink + lance-core"),
    PAIMON("Flink + Paimon"),
    ICEBERG("Flink + Iceberg"),
    ENGINE_ALONE("flink-lance engine alone"),
    LANCE_CORE_ALONE("lance-core alone");

    private final String title;

    Contender(String title) {
        this.title = title;
    }

    static Contender named(String name) {
        return valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_'));
    }

    String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    String title() {
        return title;
    }

    Driver open(Setup setup) throws Exception {
        return switch (this) {
            case GENERATOR -> SqlDriver.discarding(setup);
            case OURS -> SqlDriver.lance(setup, Map.of("storage.fsync", "false"));
            case OURS_FSYNC -> SqlDriver.lance(setup, Map.of());
            case OURS_ZSTD -> SqlDriver.lance(setup, Map.of("storage.fsync", "false", "write.compression", "zstd"));
            case LANCE_CORE -> new LanceCoreConnector(setup);
            case PAIMON -> SqlDriver.paimon(setup);
            case ICEBERG -> SqlDriver.iceberg(setup);
            case ENGINE_ALONE -> new EngineDrivers.Ours(setup);
            case LANCE_CORE_ALONE -> new EngineDrivers.Native(setup);
        };
    }

    /**
     * The setup must have a bucket.
     *
     * @param ourOptions table options for this connector, which the peers ignore
     */
    StreamingDriver openRemote(Setup setup, Map<String, String> ourOptions) throws Exception {
        return switch (this) {
            case OURS -> SqlDriver.lance(setup, ourOptions);
            case LANCE_CORE -> new LanceCoreConnector(setup);
            case PAIMON -> {
                PaimonOnS3.install(Objects.requireNonNull(setup.bucket()));
                yield SqlDriver.paimon(setup);
            }
            default -> throw new IllegalArgumentException(label() + " is not measured on an object store");
        };
    }
}
