package io.flinklance.sql.internal.catalog;

import io.flinklance.sql.internal.LanceTableFactory;
import java.util.List;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.factories.CatalogFactory;
import org.apache.flink.table.factories.FactoryUtil;

/** Serves {@code CREATE CATALOG ... WITH ('type' = 'lance')}. */
public final class LanceCatalogFactory implements CatalogFactory {
    public static final ConfigOption<String> WAREHOUSE = ConfigOptions.key("warehouse")
            .stringType()
            .noDefaultValue()
            .withDescription("The folder of the tables: a plain path, or a `file:`, `s3:` or `az:` URI.");

    public static final ConfigOption<String> DEFAULT_DATABASE = ConfigOptions.key("default-database")
            .stringType()
            .defaultValue("default")
            .withDescription("The name of the database that holds the tables lying directly in the warehouse.");

    @Override
    public String factoryIdentifier() {
        return LanceTableFactory.IDENTIFIER;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(WAREHOUSE);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of(DEFAULT_DATABASE);
    }

    @Override
    public Catalog createCatalog(Context context) {
        LanceTableFactory.checkOptions(
                context.getOptions(), List.of(WAREHOUSE, DEFAULT_DATABASE, FactoryUtil.PROPERTY_VERSION));
        Configuration options = Configuration.fromMap(context.getOptions());
        String folder = options.getOptional(WAREHOUSE)
                .orElseThrow(() ->
                        new ValidationException("Option 'warehouse' is missing. Set it to the folder of the tables."));
        return new LanceCatalog(
                context.getName(), new Warehouse(folder, options.get(DEFAULT_DATABASE), context.getOptions()));
    }
}
