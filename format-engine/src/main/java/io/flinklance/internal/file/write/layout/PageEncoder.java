package io.flinklance.internal.file.write.layout;

import com.google.protobuf.Message;
import io.flinklance.internal.file.write.buffer.FixedShape;
import io.flinklance.internal.file.write.buffer.ValueBuffer;
import io.flinklance.internal.file.write.io.EncodedPage;
import org.jspecify.annotations.Nullable;

/** Encodes the pages of one leaf column for one family of file versions. */
public interface PageEncoder {
    /** Returns null if the rows do not fit one page. */
    @Nullable
    EncodedPage encode(Levels levels, ValueBuffer values);

    /** Returns the description of a page of only nulls, or null if this column cannot have one. */
    @Nullable
    Message allNull();

    /** Returns the description of a page that holds Arrow's bytes unchanged, or null if it should not. */
    @Nullable
    Message verbatim(FixedShape shape, int rows);
}
