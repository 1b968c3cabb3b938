package io.flinklance.cli.internal.script;

import java.util.List;
import org.apache.flink.configuration.Configuration;

/** Settings of a Flink that runs inside this process. */
public final class EmbeddedFlink {
    private static final List<String> ADDRESS_KEYS = List.of(
            "jobmanager.bind-host",
            "jobmanager.rpc.address",
            "taskmanager.bind-host",
            "taskmanager.host",
            "rest.bind-address",
            "rest.address");

    private EmbeddedFlink() {}

    /** Returns a configuration under which every port is bound to loopback. */
    public static Configuration configuration() {
        Configuration configuration = new Configuration();
        ADDRESS_KEYS.forEach(key -> configuration.setString(key, "127.0.0.1"));
        configuration.setString("execution.target", "local");
        configuration.setString("execution.attached", "true");
        return configuration;
    }
}
