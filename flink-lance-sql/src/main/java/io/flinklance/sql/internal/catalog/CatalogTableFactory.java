package io.flinklance.sql.internal.catalog;

import io.flinklance.common.internal.CommonOptions;
import io.flinklance.common.internal.TableLocation;
import io.flinklance.sql.internal.LanceTableFactory;
import io.flinklance.sql.internal.metadata.MetadataTable;
import io.flinklance.sql.internal.metadata.MetadataTableSource;
import io.flinklance.sql.internal.source.LanceTableSources;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.FactoryUtil;

/** Adds the catalog's storage options only when a query is planned, so that SHOW CREATE TABLE and saved plans never hold its secrets. */
final class CatalogTableFactory extends LanceTableFactory {

    private final Map<String, String> storageOptions;

    CatalogTableFactory(Map<String, String> storageOptions) {
        this.storageOptions = storageOptions;
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        Context complete = withStorageOptions(context);
        return metadataTable(context)
                .<DynamicTableSource>map(table -> metadataSource(table, complete))
                .orElseGet(() -> super.createDynamicTableSource(complete));
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        if (metadataTable(context).isPresent()) {
            throw new ValidationException(
                    "Metadata table " + context.getObjectIdentifier().getObjectName() + " is read-only.");
        }
        return createSink(withStorageOptions(context), true);
    }

    private static DynamicTableSource metadataSource(MetadataTable table, Context context) {
        Map<String, String> options = context.getCatalogTable().getOptions();
        checkOptions(options, List.of(FactoryUtil.CONNECTOR, CommonOptions.PATH, LanceCatalog.VERSION));
        return new MetadataTableSource(
                table,
                TableLocation.fromOptions(options),
                Configuration.fromMap(options).get(LanceCatalog.VERSION),
                LanceTableSources.zone(context));
    }

    private static Optional<MetadataTable> metadataTable(Context context) {
        return MetadataTable.namedBy(context.getObjectIdentifier().getObjectName());
    }

    private Context withStorageOptions(Context context) {
        Map<String, String> options = new HashMap<>(storageOptions);
        options.putAll(context.getCatalogTable().getOptions());
        return new FactoryUtil.DefaultDynamicTableContext(
                context.getObjectIdentifier(),
                context.getCatalogTable().copy(options),
                context.getEnrichmentOptions(),
                context.getConfiguration(),
                context.getClassLoader(),
                context.isTemporary());
    }
}
