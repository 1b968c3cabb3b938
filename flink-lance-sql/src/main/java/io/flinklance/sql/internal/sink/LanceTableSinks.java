package io.flinklance.sql.internal.sink;

import io.flinklance.sink.internal.LanceSinkOptions;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.modes.SinkModes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.types.logical.RowType;

/** Creates the sink for the table factory, and names the options that only SQL has. */
public final class LanceTableSinks {
    private static final ConfigOption<Integer> PARALLELISM = ConfigOptions.key("sink.parallelism")
            .intType()
            .noDefaultValue()
            .withDescription("The number of writers. The default is the parallelism of the sink's input.");

    private static final ConfigOption<String> UID = ConfigOptions.key("sink.uid")
            .stringType()
            .noDefaultValue()
            .withDescription(
                    "The uid under which the sink keeps its state. The default is made from the table's path, so set"
                            + " it if the table may move.");

    private LanceTableSinks() {}

    public static List<ConfigOption<?>> options() {
        return Stream.concat(LanceSinkOptions.ALL.stream(), Stream.<ConfigOption<?>>of(PARALLELISM, UID))
                .toList();
    }

    /** @param declaresEveryColumn the declaration follows the table, as in the catalog */
    public static DynamicTableSink create(DynamicTableFactory.Context context, boolean declaresEveryColumn) {
        Map<String, String> all = context.getCatalogTable().getOptions();
        Map<String, String> options = new HashMap<>(all);
        options.keySet().removeIf(key -> !SinkSettings.isOption(key));
        List<String> primaryKey = context.getCatalogTable()
                .getResolvedSchema()
                .getPrimaryKey()
                .map(UniqueConstraint::getColumns)
                .orElse(List.of());
        RowType type = (RowType) context.getPhysicalRowDataType().getLogicalType();
        try {
            SinkSettings settings = new SinkSettings(options, primaryKey, type);
            SinkModes.of(settings);
            Configuration config = Configuration.fromMap(all);
            List<String> declared =
                    context.getCatalogTable().getResolvedSchema().getColumnNames();
            return new LanceTableSink(
                    options, settings, declared, config.get(PARALLELISM), config.get(UID), declaresEveryColumn);
        } catch (IllegalArgumentException e) {
            throw new ValidationException(String.valueOf(e.getMessage()), e);
        }
    }
}
