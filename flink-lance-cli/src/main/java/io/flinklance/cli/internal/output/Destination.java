package io.flinklance.cli.internal.output;

import io.flinklance.LanceException;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where a command's results go. A file is opened on first use, so a command that fails early leaves it as it was. */
public final class Destination implements AutoCloseable {
    private final Format format;
    private final @Nullable Path file;
    private @Nullable OutputStream stream;
    private @Nullable Writer writer;
    private boolean arrowStarted;

    private Destination(Format format, @Nullable Path file, @Nullable OutputStream stream, @Nullable Writer writer) {
        this.format = format;
        this.file = file;
        this.stream = stream;
        this.writer = writer;
    }

    public static Destination toFile(Format format, Path file) {
        return new Destination(format, file, null, null);
    }

    public static Destination toStream(Format format, OutputStream stream) {
        return new Destination(format, null, new BufferedOutputStream(new StandardOutput(stream), 1 << 16), null);
    }

    public static Destination table(Writer writer) {
        return new Destination(Format.TABLE, null, null, writer);
    }

    /** Names a column that is added to a result, with more underscores if the result has it already. */
    public static String freeName(String name, List<String> taken) {
        return taken.contains(name) ? freeName("_" + name, taken) : name;
    }

    /** An Arrow file has one schema, so it holds only one result. */
    public boolean holdsManyResults() {
        return format != Format.ARROW;
    }

    public boolean isForPeople() {
        return format == Format.TABLE;
    }

    /** Prints text that is not rows: here if this output is for people, and otherwise in the log. */
    public void text(String text, PrintWriter log) {
        try {
            (isForPeople() ? writer() : log).append(text).append('\n').flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Format format() {
        return format;
    }

    TextPrinter startText(List<String> columns) throws IOException {
        return format == Format.JSONL ? new JsonLinesPrinter(writer(), columns) : new TablePrinter(writer(), columns);
    }

    OutputStream startArrow() throws IOException {
        if (arrowStarted) {
            throw new LanceException(
                    "An Arrow file holds one result, and this is the second. Use one query per script, or --format jsonl.");
        }
        arrowStarted = true;
        return stream();
    }

    private Writer writer() throws IOException {
        if (writer == null) {
            writer = new OutputStreamWriter(stream(), StandardCharsets.UTF_8);
        }
        return writer;
    }

    private OutputStream stream() throws IOException {
        if (stream == null) {
            stream = new BufferedOutputStream(Files.newOutputStream(Objects.requireNonNull(file)), 1 << 16);
        }
        return stream;
    }

    @Override
    public void close() throws IOException {
        if (stream != null) {
            stream.flush();
            if (file != null) {
                stream.close();
            }
        }
    }
}
