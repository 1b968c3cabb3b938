package io.flinklance.cli.internal.command;

import io.flinklance.cli.internal.output.Destination;
import io.flinklance.cli.internal.output.Format;
import io.flinklance.cli.internal.output.RowOutput;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.VersionDetails;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.sql.internal.metadata.MetadataTable;
import io.flinklance.table.ManifestInfo;
import io.flinklance.table.Snapshot;
import java.io.IOException;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "info", description = "Print the schema, the column groups and the sizes of the latest version.")
final class InfoCommand extends TableCommand {
    private static final DataType COLUMN =
            MetadataTable.rowType("column STRING, type STRING, nullable BOOLEAN, group STRING");
    private static final DataType GROUP = MetadataTable.GROUPS.type();
    private static final DataType SUMMARY = MetadataTable.rowType("""
            table STRING, version BIGINT, commit_time TIMESTAMP_LTZ(3), layout STRING, layout_revision INT,
            file_version STRING, stable_row_ids BOOLEAN, rows BIGINT, fragments INT, data_bytes BIGINT,
            manifest_bytes BIGINT, columns ARRAY<%s>, groups ARRAY<%s>""".formatted(COLUMN, GROUP));

    @Mixin
    OutputOptions outputOptions;

    @Override
    void run(OpenTable table) throws IOException {
        Row summary = summary(table);
        try (Destination output = outputOptions.open()) {
            if (outputOptions.format != Format.TABLE) {
                print(output, SUMMARY, summary);
                return;
            }
            List<DataTypes.Field> fields = DataType.getFields(SUMMARY);
            for (int i = 0; i < fields.size(); i++) {
                if (summary.getField(i) == null) {
                    continue;
                }
                if (!(summary.getField(i) instanceof Row[] rows)) {
                    output.text("%-16s%s".formatted(fields.get(i).getName().replace('_', ' '), summary.getField(i)));
                } else if (rows.length > 0) {
                    output.text("");
                    print(output, fields.get(i).getDataType().getChildren().get(0), rows);
                }
            }
        }
    }

    private static Row summary(OpenTable table) {
        Snapshot latest = table.snapshots().latest();
        VersionDetails details = table.details(latest.version());
        ManifestInfo info = latest.manifest();
        Map<String, String> groupOfColumn = new HashMap<>();
        info.columnGroups().forEach((group, columns) -> columns.forEach(column -> groupOfColumn.put(column, group)));

        return Row.of(
                table.uri(),
                info.version(),
                info.timestamp().truncatedTo(ChronoUnit.MILLIS),
                info.isGrouped() ? "grouped" : "flat",
                info.isGrouped() ? info.layoutRevision() : null,
                info.fileVersion(),
                details.hasStableRowIds(),
                info.rowCount(),
                info.fragmentCount(),
                details.fragments()
                        .mapToLong(VersionDetails.FragmentSummary::dataBytes)
                        .sum(),
                latest.manifestSize(),
                details.schema().fields().stream()
                        .map(column -> describe(column, groupOfColumn))
                        .toArray(Row[]::new),
                details.groups()
                        .map(group -> named(GROUP, MetadataTable.row(group)))
                        .toArray(Row[]::new));
    }

    private static Row describe(LanceField column, Map<String, String> groups) {
        return named(
                COLUMN, Row.of(column.name(), column.describeType(), column.nullable(), groups.get(column.name())));
    }

    private static Row named(DataType type, Row row) {
        LinkedHashMap<String, Integer> positions = new LinkedHashMap<>();
        DataType.getFieldNames(type).forEach(name -> positions.put(name, positions.size()));
        Object[] values =
                IntStream.range(0, row.getArity()).mapToObj(row::getField).toArray();
        return RowUtils.createRowWithNamedPositions(row.getKind(), values, positions);
    }

    private static void print(Destination output, DataType type, Row... rows) throws IOException {
        try (RowOutput out = output.startRows(type)) {
            for (Row row : rows) {
                out.write(row);
            }
            out.finish();
        }
    }
}
