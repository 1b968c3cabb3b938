package io.flinklance.internal.store.azure;

import io.flinklance.LanceException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.StoreProvider;
import io.flinklance.internal.store.remote.RemoteLocation;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Opens directories of Azure Blob Storage through the jar {@code flink-lance-azure}. That jar is looked for only when
 * such a path is opened, so its absence or a wrong place for it affects no other store.
 */
public final class AzureStoreProvider implements StoreProvider {
    private static final Pattern URI = Pattern.compile("(?i)az://([\\w$-]+)(/[^?]*)?");
    private static final String WHERE = "Put it beside the flink-lance jar: both in Flink's lib/, both loaded with"
            + " ADD JAR, or both in the job's jar.";

    @Override
    public boolean supports(String scheme) {
        return scheme.equals("az");
    }

    @Override
    public boolean sharesOption(String name) {
        return AzureOptions.NAMES.contains(AzureOptions.plainName(name));
    }

    @Override
    public ObjectStore open(String uri, Map<String, String> options) {
        RemoteLocation location = location(uri);
        return stores(location).open(location, AzureOptions.plain(options));
    }

    private static RemoteLocation location(String uri) {
        Matcher parts = URI.matcher(uri);
        if (!parts.matches()) {
            // The URI is not repeated: a likely mistake is to have put a SAS in it.
            throw new LanceException("An Azure path has the form az://container/directory. Give the account and the"
                    + " credentials as options, such as storage.account_name and storage.sas_token.");
        }
        return RemoteLocation.of("az", parts.group(1), parts.group(2), null);
    }

    /**
     * Asks the engine's own class loader and not the job's. Stores are also opened on threads that jobs share, where
     * the job's loader is not known.
     */
    private static AzureStores stores(RemoteLocation location) {
        String needs = "Cannot open " + location.uri() + ": az: paths need the jar flink-lance-azure, which ";
        try {
            return ServiceLoader.load(AzureStores.class, AzureStores.class.getClassLoader())
                    .findFirst()
                    .orElseThrow(() -> new UnsupportedFeatureException(needs + "was not found. " + WHERE));
        } catch (NoClassDefFoundError e) {
            throw new LanceException(needs + "is loaded apart from the flink-lance jar. " + WHERE, e);
        }
    }
}
