package io.flinklance.sql.internal.source;

import io.flinklance.LanceException;
import io.flinklance.common.internal.TableRead;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.source.internal.AgreedRead;
import io.flinklance.source.internal.ReadFailures;
import io.flinklance.source.internal.ScanSettings;
import java.util.Collections;
import java.util.List;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;

/** Answers COUNT(*) from the manifest, when the job runs. */
record RowCount(AgreedRead read, int copies) implements MapFunction<Long, RowData>, TableRead.Reader {
    RowCount(ScanSettings settings, int copies) {
        this(new AgreedRead(settings, List.of()), copies);
    }

    @Override
    public RowData map(Long trigger) {
        try (OpenTable table = read.location().open()) {
            long version = read.range().onlyVersion(table);
            return GenericRowData.of(
                    Collections.nCopies(copies, table.details(version).countRows())
                            .toArray());
        } catch (LanceException e) {
            throw ReadFailures.forFlink(e);
        }
    }
}
