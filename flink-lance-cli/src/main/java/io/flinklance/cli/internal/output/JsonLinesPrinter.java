package io.flinklance.cli.internal.output;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Prints each row as a JSON object on a line of its own. */
record JsonLinesPrinter(JsonGenerator json, List<String> columns) implements TextPrinter {
    @Override
    public void print(List<? extends @Nullable Object> row) throws IOException {
        json.writeStartObject();
        for (int i = 0; i < columns.size(); i++) {
            json.writeFieldName(columns.get(i));
            JsonValues.write(json, row.get(i));
        }
        json.writeEndObject();
        json.writeRaw('\n');
    }

    @Override
    public void flush() throws IOException {
        json.flush();
    }
}
