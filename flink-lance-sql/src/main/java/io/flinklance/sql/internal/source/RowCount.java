package io.flinklance.sql.internal.source;

import io.flinklance.LanceException;
import io.flinklance.common.internal.TableRead;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.source.internal.AgreedRead;
import io.flinklance.source.internal.ReadFailures;
import io.flinklance.source.internal.ScanSettings;
import io.flinklance.source.internal.Start;
import io.flinklance.source.internal.Starts;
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
        ScanSettings settings = read.settings();
        try (OpenTable table = settings.location().open()) {
            long version = Starts.versionOf(table, (Start.OneVersion) settings.start());
            return GenericRowData.of(
                    Collections.nCopies(copies, table.details(version).countRows())
                            .toArray());
        } catch (LanceException e) {
            throw ReadFailures.forFlink(e);
        }
    }
}
