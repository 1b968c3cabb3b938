package io.flinklance.internal.file.read.vector;

import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Slice;

/** Takes JSON in its stored binary form and keeps it as text. */
final class JsonBuilder extends VariableWidthBuilder {
    private final JsonbPrinter printer = new JsonbPrinter();

    JsonBuilder(boolean large, BatchMemory memory) {
        super(large, memory);
    }

    @Override
    public void append(ByteSource source, long base, int[] starts, int from, int count) {
        requireRoom(starts[from + count] - starts[from]);
        Slice all = source.slice(base + starts[from], starts[from + count] - starts[from]);
        for (int i = from; i < from + count; i++) {
            append(all.slice(starts[i] - starts[from], starts[i + 1] - starts[i]));
        }
    }

    @Override
    public void append(Slice value) {
        super.append(value.length() == 0 ? value : printer.print(value));
    }
}
