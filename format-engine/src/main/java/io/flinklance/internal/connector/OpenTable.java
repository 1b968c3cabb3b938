package io.flinklance.internal.connector;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.table.LanceTable;
import io.flinklance.table.Snapshots;
import java.util.Map;

/**
 * A table directory as another module holds it, and the key to the other types of this package. The directory need not
 * hold a table yet, and opening it makes no request. It is safe to use from several threads.
 */
public final class OpenTable implements AutoCloseable {
    private final TableContext context;

    public OpenTable(TableContext context) {
        this.context = context;
    }

    public static OpenTable open(String uri, Map<String, String> storageOptions) {
        return new OpenTable(TableContext.open(uri, storageOptions));
    }

    /** Takes over the store, and shares no cached group manifest with other handles. */
    public static OpenTable isolated(ObjectStore store) {
        return new OpenTable(TableContext.isolated(store));
    }

    public String uri() {
        return context.uri();
    }

    public boolean exists() {
        return context.log().newest().isPresent();
    }

    public Snapshots snapshots() {
        return api().snapshots();
    }

    /** The public API over this handle. Closing either closes both. */
    public LanceTable api() {
        return new TableHandle(context);
    }

    public TableContext context() {
        return context;
    }

    @Override
    public void close() {
        context.close();
    }
}
