package io.flinklance.internal.file.write.encoding;

import com.google.protobuf.ByteString;
import io.flinklance.internal.file.write.vector.VariableValues;
import io.flinklance.internal.proto.LayoutProto.Encoding;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Applies FSST to one column's pages, keeping its symbols for as long as they still suit. */
public final class FsstCompressor {
    private static final int MIN_PAGE_BYTES = 32 * 1024;
    private static final int MIN_AVERAGE_LENGTH = 3;
    private static final double MAX_USEFUL_RATIO = 0.9;
    private static final double TOLERATED_DRIFT = 1.05;

    private final Workspace workspace;
    private List<FsstSymbol> symbols = List.of();
    private double trainedRatio;

    public FsstCompressor(Workspace workspace) {
        this.workspace = workspace;
    }

    /** Compressed values, valid until the next page is encoded, and the table that decodes them. */
    public record FsstValues(VariableValues values, ByteString table) {
        public Encoding description() {
            return Descriptions.fsst(table, Descriptions.variable(values.offsetBits()));
        }
    }

    /** Returns null when FSST would not pay, unless it was asked for. */
    public @Nullable FsstValues compress(VariableValues values, boolean requested) {
        int size = values.data().size();
        boolean small = size < MIN_PAGE_BYTES || size < (long) values.count() * MIN_AVERAGE_LENGTH;
        if (size == 0 || (small && !requested)) {
            return null;
        }
        FsstTrainer trainer = workspace.fsstTrainer();
        FsstTable table = trainer.table;
        trainer.sample(values);
        table.setSymbols(symbols);
        double ratio = trainer.ratio();
        if (ratio > trainedRatio * TOLERATED_DRIFT) {
            trainer.train();
            symbols = table.symbols();
            ratio = trainer.ratio();
            trainedRatio = ratio;
        }
        if (!requested && ratio * size + FsstTable.SERIALIZED_BYTES > MAX_USEFUL_RATIO * size) {
            return null;
        }
        VariableValues compressed = workspace.variableValues(values.offsetBits());
        table.compress(values, compressed);
        return new FsstValues(compressed, table.serialize());
    }
}
