package io.flinklance.cli.internal.output;

import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Prints aligned columns for people. Rows are held back until a flush, so that the widths can fit them. */
final class TablePrinter implements TextPrinter {
    private static final int MAX_CELL = 120;
    private static final int MAX_HELD_ROWS = 1000;

    private final Writer out;
    private final List<String> header;
    private final int[] widths;
    private final boolean[] numeric;
    private final List<List<String>> held = new ArrayList<>();
    private long rows;
    private boolean started;

    TablePrinter(Writer out, List<String> columns) {
        this.out = out;
        this.header = columns.stream().map(TablePrinter::cell).toList();
        this.widths = header.stream().mapToInt(TablePrinter::width).toArray();
        this.numeric = new boolean[widths.length];
    }

    @Override
    public void print(List<? extends @Nullable Object> row) throws IOException {
        List<String> cells = new ArrayList<>(widths.length);
        for (int i = 0; i < widths.length; i++) {
            cells.add(cell(JsonValues.text(row.get(i))));
            widths[i] = Math.max(widths[i], width(cells.get(i)));
            numeric[i] |= row.get(i) instanceof Number;
        }
        held.add(cells);
        rows++;
        if (held.size() == MAX_HELD_ROWS) {
            flush();
        }
    }

    @Override
    public void flush() throws IOException {
        for (List<String> cells : held) {
            start();
            line(cells);
        }
        held.clear();
        out.flush();
    }

    @Override
    public void finish() throws IOException {
        start();
        flush();
        out.append("(" + rows + (rows == 1 ? " row)\n" : " rows)\n")).flush();
    }

    private void start() throws IOException {
        if (!started) {
            started = true;
            line(header);
            line(Arrays.stream(widths).mapToObj("-"::repeat).toList());
        }
    }

    private void line(List<String> cells) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int i = 0; i < widths.length; i++) {
            String padding = " ".repeat(widths[i] - width(cells.get(i)));
            line.append(numeric[i] ? padding + cells.get(i) : cells.get(i) + padding)
                    .append("  ");
        }
        out.append(line.toString().stripTrailing()).append('\n');
    }

    private static String cell(String text) {
        String cut =
                width(text) <= MAX_CELL ? text : text.substring(0, text.offsetByCodePoints(0, MAX_CELL - 3)) + "...";
        StringBuilder printable = new StringBuilder();
        for (int i = 0; i < cut.length(); i++) {
            char c = cut.charAt(i);
            switch (c) {
                case '\n' -> printable.append("\\n");
                case '\t' -> printable.append("\\t");
                default ->
                    printable.append(Character.isISOControl(c) ? "\\x%02x".formatted((int) c) : String.valueOf(c));
            }
        }
        return printable.toString();
    }

    private static int width(String text) {
        return text.codePointCount(0, text.length());
    }
}
