package io.flinklance.internal.file.write.layout;

import com.google.protobuf.Message;
import io.flinklance.internal.file.write.io.EncodedPage;
import io.flinklance.internal.file.write.vector.FixedShape;
import io.flinklance.internal.file.write.vector.ValueBuffer;
import org.jspecify.annotations.Nullable;

/** Encodes the pages of one leaf column for one family of file versions. */
public interface PageEncoder {
    /** Returns null if the rows do not fit one page. */
    @Nullable
    EncodedPage encode(Levels levels, ValueBuffer values);

    /** Returns the description of a page of only nulls, or null if this column cannot have one. */
    default @Nullable Message allNull() {
        return null;
    }

    /** Returns the description of a page that holds Arrow's bytes unchanged, or null if it should not. */
    default @Nullable Message verbatim(FixedShape shape, int rows) {
        return null;
    }
}
