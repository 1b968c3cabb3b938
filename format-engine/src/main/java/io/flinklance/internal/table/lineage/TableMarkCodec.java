package io.flinklance.internal.table.lineage;

import io.flinklance.internal.proto.TableProto;

/** The stored form of a {@link TableMark}, which other codecs embed. */
public final class TableMarkCodec {
    private TableMarkCodec() {}

    public static TableProto.TableMark encode(TableMark mark) {
        TableProto.TableMark.Builder proto =
                TableProto.TableMark.newBuilder().setVersion(mark.version()).setTimeMillis(mark.timeMillis());
        return (mark.tableId() == null ? proto : proto.setTableId(mark.tableId())).build();
    }

    public static TableMark decode(TableProto.TableMark proto) {
        return new TableMark(proto.getVersion(), proto.getTimeMillis(), proto.hasTableId() ? proto.getTableId() : null);
    }
}
