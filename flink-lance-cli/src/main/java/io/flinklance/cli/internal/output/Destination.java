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
import java.util.List;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.flink.table.types.DataType;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/** Where a command's results go. A file is opened on first use, so a command that fails early leaves it as it was. */
public final class Destination implements AutoCloseable {
    private final Format format;
    private final SupplierWithException<OutputStream, IOException> opener;
    private final PrintWriter log;
    private @Nullable OutputStream stream;
    private @Nullable Writer writer;
    private boolean arrowStarted;

    /** @param log takes what does not fit the format */
    public Destination(Format format, SupplierWithException<OutputStream, IOException> opener, PrintWriter log) {
        this.format = format;
        this.opener = opener;
        this.log = log;
    }

    /** Names a column that is added to a result, with more underscores if the result has it already. */
    public static String freeName(String name, List<String> taken) {
        return taken.contains(name) ? freeName("_" + name, taken) : name;
    }

    public boolean isForPeople() {
        return format == Format.TABLE;
    }

    /** Prints text that is not rows: here if this output is for people, and otherwise in the log. */
    public void text(String text) {
        try {
            (isForPeople() ? writer() : log).append(text).append('\n').flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public BatchOutput startBatches(Schema schema) throws IOException {
        if (format != Format.ARROW) {
            return startText(schema.getFields().stream().map(Field::getName).toList());
        }
        if (arrowStarted) {
            throw new LanceException(
                    "An Arrow file holds one result, and this is the second. Use one query per script, or --format jsonl.");
        }
        arrowStarted = true;
        return new IpcFileWriter(stream(), schema);
    }

    public RowOutput startRows(DataType type) throws IOException {
        return format == Format.ARROW
                ? new RowOutput.ArrowRows(this, type)
                : new RowOutput.TextRows(startText(DataType.getFieldNames(type)));
    }

    /** Starts rows that answer no query, as from SHOW TABLES. An Arrow file has room for one result, so they go to the log. */
    public RowOutput startListing(DataType type) throws IOException {
        return format == Format.ARROW
                ? new RowOutput.TextRows(new TablePrinter(log, DataType.getFieldNames(type)))
                : startRows(type);
    }

    private TextPrinter startText(List<String> columns) throws IOException {
        return format == Format.JSONL
                ? new JsonLinesPrinter(JsonValues.JSON.createGenerator(writer()), columns)
                : new TablePrinter(writer(), columns);
    }

    private Writer writer() throws IOException {
        if (writer == null) {
            writer = new OutputStreamWriter(stream(), StandardCharsets.UTF_8);
        }
        return writer;
    }

    private OutputStream stream() throws IOException {
        if (stream == null) {
            stream = new BufferedOutputStream(opener.get(), 1 << 16);
        }
        return stream;
    }

    @Override
    public void close() throws IOException {
        if (stream != null) {
            stream.close();
        }
    }
}
