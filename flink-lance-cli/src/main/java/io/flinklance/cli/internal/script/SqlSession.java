package io.flinklance.cli.internal.script;

import java.io.IOException;
import java.net.URL;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.CatalogStoreHolder;
import org.apache.flink.table.catalog.FunctionCatalog;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.catalog.GenericInMemoryCatalogStore;
import org.apache.flink.table.delegation.Executor;
import org.apache.flink.table.delegation.ExecutorFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.factories.PlannerFactoryUtil;
import org.apache.flink.table.module.ModuleManager;
import org.apache.flink.table.resource.ResourceManager;
import org.apache.flink.util.FlinkUserCodeClassLoaders;
import org.apache.flink.util.MutableURLClassLoader;

/**
 * The catalogs, functions and jars that a script has declared. A Flink table environment keeps its runtime mode for
 * life, so a script that changes settings needs new environments over this same state.
 */
final class SqlSession implements AutoCloseable {
    private final TableConfig tableConfig = TableConfig.getDefault();
    private final ModuleManager modules = new ModuleManager();
    private final MutableURLClassLoader classLoader;
    private final ResourceManager resources;
    private final CatalogManager catalogs;
    private final FunctionCatalog functions;

    SqlSession(Configuration initial) {
        EnvironmentSettings names =
                EnvironmentSettings.newInstance().withConfiguration(initial).build();
        classLoader = FlinkUserCodeClassLoaders.create(new URL[0], SqlSession.class.getClassLoader(), initial);
        resources = new ResourceManager(initial, classLoader);
        catalogs = CatalogManager.newBuilder()
                .classLoader(classLoader)
                .config(tableConfig)
                .defaultCatalog(
                        names.getBuiltInCatalogName(),
                        new GenericInMemoryCatalog(names.getBuiltInCatalogName(), names.getBuiltInDatabaseName()))
                .catalogStoreHolder(CatalogStoreHolder.newBuilder()
                        .catalogStore(new GenericInMemoryCatalogStore())
                        .config(tableConfig)
                        .classloader(classLoader)
                        .build())
                .build();
        functions = new FunctionCatalog(tableConfig, resources, catalogs, modules);
    }

    /** Returns an environment with exactly these settings. Earlier environments share its config, so use them no more. */
    TableEnvironmentInternal environment(Configuration settings) {
        Configuration current = tableConfig.getConfiguration();
        current.keySet().forEach(current::removeKey);
        current.addAll(settings);
        Executor executor = FactoryUtil.discoverFactory(
                        classLoader, ExecutorFactory.class, ExecutorFactory.DEFAULT_IDENTIFIER)
                .create(new Configuration(settings));
        tableConfig.setRootConfiguration(executor.getConfiguration());
        return new TableEnvironmentImpl(
                catalogs,
                modules,
                resources,
                tableConfig,
                executor,
                functions,
                PlannerFactoryUtil.createPlanner(executor, tableConfig, classLoader, modules, catalogs, functions),
                isStreaming(settings)) {};
    }

    static boolean isStreaming(Configuration settings) {
        return settings.get(ExecutionOptions.RUNTIME_MODE) != RuntimeExecutionMode.BATCH;
    }

    @Override
    public void close() throws IOException {
        catalogs.close();
        resources.close();
    }
}
