package io.flinklance.internal.table.log;

import io.flinklance.internal.proto.TableProto;
import io.flinklance.internal.table.manifest.Manifest;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A version that was seen, with enough to tell its table from another one at the same path.
 *
 * @param timeMillis the version's commit time, which decides for as long as the version is kept
 * @param tableId decides once the version has expired; empty if the table has none, and null if it was not noted
 */
public record TableMark(
        long version, long timeMillis, @Nullable String tableId) implements Serializable {
    public static TableMark of(Manifest manifest) {
        return new TableMark(manifest.version(), manifest.timestamp().toEpochMilli(), manifest.tableId());
    }

    public TableProto.TableMark toProto() {
        TableProto.TableMark.Builder proto =
                TableProto.TableMark.newBuilder().setVersion(version).setTimeMillis(timeMillis);
        return (tableId == null ? proto : proto.setTableId(tableId)).build();
    }

    public static TableMark fromProto(TableProto.TableMark proto) {
        return new TableMark(proto.getVersion(), proto.getTimeMillis(), proto.hasTableId() ? proto.getTableId() : null);
    }
}
