package io.flinklance.table;

import java.util.List;

/** One version of a table, ready to scan for as long as its table handle is open. */
public interface TableVersion extends ManifestInfo {
    /** Reads every column of the live rows, in Lance's scan order. */
    RowBatches scan();

    /** Reads these columns, in this order. It loads only their groups and reads only their pages. */
    RowBatches scan(List<String> columns);

    /**
     * As {@link #scan(List)}, but a blob column holds its contents instead of descriptors, in the form that an append
     * takes: binary, or for {@code lance.blob.v2} a struct of {@code data} and {@code uri}. An external blob is not fetched: it
     * has its {@code uri} and no {@code data}.
     */
    RowBatches scanWithBlobs(List<String> columns);
}
