package io.flinklance.e2e;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import java.util.HashMap;
import java.util.Map;

/** Reads one blob with the options in its arguments, and prints its size and the threads that are left. */
final class AzureProbe {
    private AzureProbe() {}

    public static void main(String[] arguments) {
        Map<String, String> options = new HashMap<>();
        for (String option : arguments) {
            options.put(option.split("=")[0], option.split("=", 2)[1]);
        }
        try (ObjectStore store = ObjectStores.open("az://lake/t", options)) {
            System.out.println("size " + store.get("blob").length);
        }
        Thread.getAllStackTraces().keySet().stream()
                .filter(thread ->
                        thread.getThreadGroup() == Thread.currentThread().getThreadGroup())
                .forEach(thread -> System.out.println("thread " + thread.getName()));
    }
}
