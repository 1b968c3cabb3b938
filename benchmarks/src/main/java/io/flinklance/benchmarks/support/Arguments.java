package io.flinklance.benchmarks.support;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A benchmark's {@code --name value} arguments. */
public final class Arguments {
    private final Map<String, String> values = new LinkedHashMap<>();

    private Arguments() {}

    /**
     * Prints the usage and exits on {@code --help} or an unknown name.
     *
     * @param defaults every argument, as {@code name=default}
     */
    public static Arguments parse(String[] args, String... defaults) {
        Arguments arguments = new Arguments();
        for (String entry : defaults) {
            int split = entry.indexOf('=');
            arguments.values.put(entry.substring(0, split), entry.substring(split + 1));
        }
        for (int i = 0; i < args.length; i += 2) {
            String name = args[i].replaceFirst("^--", "");
            if (!arguments.values.containsKey(name) || i + 1 == args.length) {
                boolean asked = name.equals("help");
                System.err.println((asked ? "" : "Unknown argument or missing value: " + args[i] + "\n")
                        + "Arguments, with their defaults:\n  --"
                        + String.join("\n  --", defaults).replace('=', ' '));
                System.exit(asked ? 0 : 2);
            }
            arguments.values.put(name, args[i + 1]);
        }
        return arguments;
    }

    /** Takes back what {@link #toCommandLine} gave. */
    public static Arguments ofCommandLine(String[] args) {
        Arguments arguments = new Arguments();
        for (int i = 0; i < args.length; i += 2) {
            arguments.values.put(args[i].substring("--".length()), args[i + 1]);
        }
        return arguments;
    }

    public String text(String name) {
        String value = values.get(name);
        if (value == null) {
            throw new IllegalArgumentException("--" + name + " has no default");
        }
        return value;
    }

    public long number(String name) {
        return Long.parseLong(text(name).replace("_", ""));
    }

    public int integer(String name) {
        return Math.toIntExact(number(name));
    }

    public double decimal(String name) {
        return Double.parseDouble(text(name));
    }

    /** A comma-separated value. */
    public List<String> list(String name) {
        return text(name).isEmpty() ? List.of() : List.of(text(name).split(","));
    }

    /** Those of the choices that a comma-separated value names, in their own order. Any other name is an error. */
    public List<String> someOf(String name, List<String> choices) {
        if (!choices.containsAll(list(name))) {
            throw new IllegalArgumentException(
                    "--" + name + " takes some of " + String.join(",", choices) + ", not " + text(name));
        }
        return choices.stream().filter(list(name)::contains).toList();
    }

    /** A comma-separated value of {@code key=value} entries. */
    public Map<String, String> pairs(String name) {
        Map<String, String> pairs = new LinkedHashMap<>();
        for (String entry : list(name)) {
            String[] parts = entry.split("=", 2);
            if (parts.length < 2) {
                throw new IllegalArgumentException("--" + name + " takes key=value entries, not " + entry);
            }
            pairs.put(parts[0], parts[1]);
        }
        return pairs;
    }

    public List<Integer> integers(String name) {
        return list(name).stream()
                .map(value -> Integer.valueOf(value.replace("_", "")))
                .toList();
    }

    public boolean isOn(String name) {
        return switch (text(name)) {
            case "on" -> true;
            case "off" -> false;
            default -> throw new IllegalArgumentException("--" + name + " takes on or off");
        };
    }

    /** Every argument, in the form that {@link #parse} takes. */
    public List<String> toCommandLine() {
        List<String> line = new ArrayList<>();
        values.forEach((name, value) -> line.addAll(List.of("--" + name, value)));
        return line;
    }
}
