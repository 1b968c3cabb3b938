package io.flinklance.sink.internal.modes;

import io.flinklance.internal.table.mutate.fill.FillPart;
import io.flinklance.sink.internal.AddressColumns;
import io.flinklance.sink.internal.PerType;
import io.flinklance.sink.internal.RejectedRecordException;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.spi.CommitterContext;
import io.flinklance.sink.internal.spi.ModeCommitter;
import io.flinklance.sink.internal.spi.ModeWriter;
import io.flinklance.sink.internal.spi.Router;
import io.flinklance.sink.internal.spi.SinkMode;
import io.flinklance.sink.internal.spi.WriterContext;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** {@code sink.mode = 'fill-columns'}: each record sets some columns of a row that exists. */
public final class FillMode implements SinkMode<FillPart> {
    private static final long serialVersionUID = 1L;

    private final List<String> key;

    /** @throws IllegalArgumentException if the input's type is known, and names no row or no column */
    public FillMode(SinkSettings settings) {
        this.key = FillInput.keyOf(settings);
        try {
            FillInput.fixed(settings);
        } catch (RejectedRecordException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    /** Whether rows are named by key, which is what gives updates and deletions in the input a meaning. */
    public static boolean isKeyed(SinkSettings settings) {
        return !FillInput.keyOf(settings).isEmpty();
    }

    @Override
    public Optional<Router> router() {
        return Optional.of(key.isEmpty() ? new FragmentRouter() : new KeyRouter(key));
    }

    @Override
    public ModeWriter<FillPart> createWriter(WriterContext context) {
        return new FillModeWriter(context);
    }

    @Override
    public ModeCommitter<FillPart> createCommitter(CommitterContext context) {
        return new FillModeCommitter(context);
    }

    @Override
    public SimpleVersionedSerializer<FillPart> partSerializer() {
        return new PartSerializer();
    }

    /** One writer sees all values for a fragment, and so can write its column file whole. */
    private static final class FragmentRouter implements Router {
        private static final long serialVersionUID = 1L;

        private transient @Nullable PerType<Integer> positions;

        @Override
        public int channel(RowType type, RowData row, int channels) {
            if (positions == null) {
                positions = new PerType<>(FragmentRouter::addressPosition);
            }
            int position = positions.get(type);
            return position < 0 || row.isNullAt(position) ? 0 : (int) ((row.getLong(position) >>> 32) % channels);
        }

        private static int addressPosition(RowType type) {
            int position = type.getFieldIndex(AddressColumns.ADDRESS);
            return position >= 0 && type.getTypeAt(position).is(LogicalTypeRoot.BIGINT) ? position : -1;
        }
    }

    /** A part carries its own format number, and checks it. */
    private static final class PartSerializer implements SimpleVersionedSerializer<FillPart> {
        @Override
        public int getVersion() {
            return FillPart.FORMAT;
        }

        @Override
        public byte[] serialize(FillPart part) {
            return part.encode();
        }

        @Override
        public FillPart deserialize(int version, byte[] bytes) throws IOException {
            return FillPart.decode(bytes);
        }
    }
}
