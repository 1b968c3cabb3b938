package io.flinklance.source.internal.reader;

import java.io.Serializable;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/** Turns the source's rows into the records of a stream. */
public interface RecordMaker<T> extends Serializable {
    /** Makes one record from a view, which is valid only during the call. */
    interface Conversion<T> {
        T convert(RowData row) throws Exception;
    }

    /** The reader calls this on the task's thread, for the first row and whenever the type changes. */
    Conversion<T> forType(RowType type, ClassLoader userCode);

    static RecordMaker<RowData> rowData() {
        return (type, userCode) -> row -> row;
    }
}
