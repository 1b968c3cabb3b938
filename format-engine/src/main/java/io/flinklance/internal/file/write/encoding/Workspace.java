package io.flinklance.internal.file.write.encoding;

import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.io.Compressor;
import io.flinklance.internal.file.write.vector.FixedShape;
import io.flinklance.internal.file.write.vector.FixedValues;
import io.flinklance.internal.file.write.vector.VariableValues;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Memory that the columns of one file take turns to use while they encode a page. */
public final class Workspace implements AutoCloseable {
    public final ByteBuilder pageData = new ByteBuilder();
    public final ByteBuilder chunk = new ByteBuilder();
    public final Compressor compressor = new Compressor();

    private final Map<Integer, VariableValues> variableValues = new HashMap<>();
    private final Map<Integer, FixedValues> indices = new HashMap<>();

    private @Nullable FsstTrainer fsstTrainer;

    /** Returns empty values to hold a page's compressed strings. */
    public VariableValues variableValues(int offsetBits) {
        VariableValues values = variableValues.computeIfAbsent(offsetBits, VariableValues::new);
        values.clear();
        return values;
    }

    /** Returns empty values to hold a page's dictionary indices. */
    public FixedValues indices(int bits) {
        FixedValues values = indices.computeIfAbsent(bits, width -> new FixedValues(FixedShape.scalar(width)));
        values.clear();
        return values;
    }

    FsstTrainer fsstTrainer() {
        if (fsstTrainer == null) {
            fsstTrainer = new FsstTrainer();
        }
        return fsstTrainer;
    }

    @Override
    public void close() {
        compressor.close();
    }
}
