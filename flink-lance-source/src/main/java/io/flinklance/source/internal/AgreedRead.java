package io.flinklance.source.internal;

import io.flinklance.common.internal.TableLocation;
import io.flinklance.common.internal.TableRead;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.schema.LanceSchema;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Holds the settings of a read, with what the sinks of the job being built have asked of it. */
public final class AgreedRead implements TableRead {
    private static final long serialVersionUID = 1L;
    private static final long NOT_PINNED = 0;

    private final ScanSettings declared;
    private final @Nullable List<String> columns;
    private ScanSettings settings;
    private long pinnedAt = NOT_PINNED;
    private boolean reportsReplacedRows;

    /** @param columns is null for whatever columns the table has */
    public AgreedRead(ScanSettings declared, @Nullable List<String> columns) {
        this.declared = declared;
        this.columns = columns;
        this.settings = declared;
    }

    public ScanSettings settings() {
        return settings;
    }

    public boolean reportsReplacedRows() {
        return reportsReplacedRows;
    }

    @Override
    public TableLocation location() {
        return declared.location();
    }

    @Override
    public LanceSchema columns(OpenTable table) {
        long newest = table.snapshots().latest().version();
        LanceSchema all =
                table.details(Math.min(lastVersion(table, newest), newest)).schema();
        List<String> names = columns;
        return names == null
                ? all
                : all.withFields(all.fields().stream()
                        .filter(column -> names.contains(column.name()))
                        .toList());
    }

    @Override
    public long pin(OpenTable table, long newest) {
        long last = lastVersion(table, newest);
        settings = settings.endingAt(last);
        pinnedAt = newest;
        return last;
    }

    private long lastVersion(OpenTable table, long newest) {
        if (settings.start() instanceof Start.OneVersion one) {
            return one instanceof Start.AtLatest ? newest : Starts.versionOf(table, one);
        }
        return settings.endVersion() == PlanPosition.NO_END ? newest : settings.endVersion();
    }

    @Override
    public OptionalLong pinnedAt() {
        return pinnedAt == NOT_PINNED ? OptionalLong.empty() : OptionalLong.of(pinnedAt);
    }

    @Override
    public void reportReplacedRows() {
        reportsReplacedRows = true;
    }

    @Override
    public void reset() {
        settings = declared;
        pinnedAt = NOT_PINNED;
        reportsReplacedRows = false;
    }
}
