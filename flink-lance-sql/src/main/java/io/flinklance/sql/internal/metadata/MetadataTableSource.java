package io.flinklance.sql.internal.metadata;

import io.flinklance.common.internal.TableLocation;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.InputFormatProvider;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.jspecify.annotations.Nullable;

/** A bounded read of a metadata table, in streaming mode too. */
public final class MetadataTableSource implements ScanTableSource, SupportsFilterPushDown, SupportsLimitPushDown {
    private final MetadataTable table;
    private final TableLocation location;
    private final @Nullable Long version;
    private final ZoneId sessionZone;
    private SnapshotRange range = SnapshotRange.ALL;
    private long limit = Long.MAX_VALUE;

    /** @param version the one to describe, or null for the latest */
    public MetadataTableSource(
            MetadataTable table, TableLocation location, @Nullable Long version, ZoneId sessionZone) {
        this.sessionZone = sessionZone;
        this.table = table;
        this.location = location;
        this.version = version;
    }

    @Override
    public Result applyFilters(List<ResolvedExpression> filters) {
        List<ResolvedExpression> accepted = new ArrayList<>();
        List<ResolvedExpression> remaining = new ArrayList<>();
        for (ResolvedExpression filter : filters) {
            Optional<SnapshotRange> narrower =
                    table == MetadataTable.SNAPSHOTS ? range.and(filter, sessionZone) : Optional.empty();
            range = narrower.orElse(range);
            (narrower.isPresent() ? accepted : remaining).add(filter);
        }
        return Result.of(accepted, remaining);
    }

    @Override
    public void applyLimit(long rows) {
        limit = rows;
    }

    @Override
    public ChangelogMode getChangelogMode() {
        return ChangelogMode.insertOnly();
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        var query = new MetadataInput.MetadataQuery(table, location, version, range, limit);
        return InputFormatProvider.of(new MetadataInput(query, context.createDataStructureConverter(table.type())));
    }

    @Override
    public DynamicTableSource copy() {
        MetadataTableSource copy = new MetadataTableSource(table, location, version, sessionZone);
        copy.range = range;
        copy.limit = limit;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return "Lance" + table.suffix();
    }
}
