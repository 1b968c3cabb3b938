package io.flinklance.testing;

import io.flinklance.internal.proto.TableProto;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.ManifestHeader;
import io.flinklance.internal.table.manifest.ManifestMessages;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Gives a flat table index entries that no judge at hand writes. */
public final class Indices {
    private Indices() {}

    /** Makes a version that differs from the newest in its index entries alone. */
    public static void edit(TableContext table, Consumer<List<TableProto.Index>> edit) {
        Manifest newest = table.latest();
        List<TableProto.Index> indices = new ArrayList<>(
                newest.indices().stream().map(ManifestMessages::toMessage).toList());
        edit.accept(indices);
        ManifestHeader header = ManifestMessages.toValue(ManifestMessages.toMessage(newest.header())
                .setVersion(newest.version() + 1)
                .clearTransactionFile());
        Manifest next = new Manifest(
                header,
                newest.schema(),
                newest.fragments(),
                indices.stream().map(ManifestMessages::toValue).toList(),
                null,
                null);
        table.store()
                .put(
                        table.log().expected(next.version()).key(),
                        table.history().codec().encode(next));
    }

    /** Adds an entry for no column, as Lance does for features of the whole table. */
    public static void addSystemIndex(TableContext table, String name) {
        edit(table, all -> all.add(TableProto.Index.newBuilder().setName(name).build()));
    }
}
