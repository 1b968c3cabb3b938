package io.flinklance.internal.table.lineage;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.connector.model.Fate;
import io.flinklance.internal.connector.model.FieldName;
import io.flinklance.internal.connector.model.WriterInput;
import io.flinklance.internal.proto.NamesProto;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.schema.LanceType;
import io.flinklance.internal.schema.SchemaCodec;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Manifest;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** {@link FollowedNames} as a checkpoint holds them. */
public final class StoredNames {
    public static final int FORMAT = 1;

    private final NamesProto.FollowedNames message;

    private StoredNames(NamesProto.FollowedNames message) {
        this.message = message;
    }

    public static StoredNames of(FollowedNames names, WriterInput input) {
        LanceSchema schema = names.schema();
        NamesProto.FollowedNames.Builder message = NamesProto.FollowedNames.newBuilder()
                .setFormat(FORMAT)
                .addAllFields(SchemaCodec.encode(schema))
                .setMaxFieldId(schema.maxFieldId())
                .setFieldsDigest(digest(schema, schema.maxFieldId()))
                .addAllDataFiles(names.dataFiles())
                .setDeclarationDigest(input.digest());
        TableMark seen = names.seen();
        if (seen != null) {
            message.setSeen(seen.toProto());
        }
        names.former().forEach((name, fate) -> {
            NamesProto.FormerName.Builder entry =
                    message.addFormerNamesBuilder().setParentId(name.parentId()).setName(name.name());
            if (fate instanceof Fate.Kept kept) {
                entry.setFieldId(kept.fieldId());
            } else if (fate instanceof Fate.Dropped dropped) {
                entry.getDroppedBuilder()
                        .setLogicalType(dropped.type().toString())
                        .setNested(dropped.nested());
            } else if (fate instanceof Fate.Untraceable untraceable) {
                entry.setUntraceable(untraceable.reason());
            }
        });
        return new StoredNames(message.build());
    }

    /** A copy whose size does not grow with the table's width. The table's history stands in for its schema. */
    public StoredNames shortened() {
        return new StoredNames(
                message.toBuilder().clearFields().clearDataFiles().build());
    }

    public boolean isShort() {
        return message.hasSeen() && message.getFieldsCount() == 0;
    }

    /**
     * The names in the newest version, for the input of the restored job.
     *
     * @throws io.flinklance.internal.connector.model.TableReplacedException if that is a version of another table
     */
    public FollowedNames restore(TableContext table, @Nullable Manifest newest, WriterInput input) {
        FollowedNames names = asStored(table, newest).in(table, newest, input, true);
        return input.digest() == message.getDeclarationDigest() ? names : names.redeclared(input);
    }

    private FollowedNames asStored(TableContext table, @Nullable Manifest newest) {
        if (!message.hasSeen()) {
            return FollowedNames.NO_TABLE;
        }
        TableMark seen = TableMark.fromProto(message.getSeen());
        seen.requireSameTable(table, newest);
        LanceSchema schema = isShort()
                ? schemaOf(seen, table, Objects.requireNonNull(newest))
                : SchemaCodec.decode(message.getFieldsList(), Map.of());
        return new FollowedNames(seen, schema, List.copyOf(message.getDataFilesList()), former());
    }

    private LanceSchema schemaOf(TableMark seen, TableContext table, Manifest newest) {
        return table.history()
                .tryLoad(table.log().expected(seen.version()))
                .map(Manifest::schema)
                .orElseGet(() -> {
                    if (digest(newest.schema(), message.getMaxFieldId()) != message.getFieldsDigest()) {
                        throw new SchemaMismatchException("Columns of " + table.uri() + " were renamed or dropped since"
                                + " version " + seen.version() + ", which has expired, and a writer that was added"
                                + " since cannot follow them. Restore the job at its earlier parallelism first.");
                    }
                    return newest.schema();
                });
    }

    private Map<FieldName, Fate> former() {
        Map<FieldName, Fate> former = new HashMap<>();
        for (NamesProto.FormerName entry : message.getFormerNamesList()) {
            former.put(
                    new FieldName(entry.getParentId(), entry.getName()),
                    switch (entry.getFateCase()) {
                        case FIELD_ID -> new Fate.Kept(entry.getFieldId());
                        case DROPPED ->
                            new Fate.Dropped(
                                    LanceType.parse(entry.getDropped().getLogicalType()),
                                    entry.getDropped().getNested());
                        case UNTRACEABLE, FATE_NOT_SET -> new Fate.Untraceable(entry.getUntraceable());
                    });
        }
        return former;
    }

    /** It is stored, so it rests only on the hash of strings, which Java defines. */
    private static int digest(LanceSchema schema, int maxFieldId) {
        AtomicInteger digest = new AtomicInteger();
        schema.fields()
                .forEach(column -> column.forEachField(field -> {
                    if (field.id() <= maxFieldId) {
                        digest.set(31 * digest.get() + (field.id() + ":" + field.name()).hashCode());
                    }
                }));
        return digest.get();
    }

    public byte[] encode() {
        return message.toByteArray();
    }

    public static StoredNames decode(byte[] bytes) throws IOException {
        NamesProto.FollowedNames message = NamesProto.FollowedNames.parseFrom(bytes);
        if (message.getFormat() != FORMAT) {
            throw new IOException("The Lance sink's columns are stored in format " + message.getFormat()
                    + ", and this release reads only " + FORMAT + ". Use the release that wrote them, or a newer one.");
        }
        return new StoredNames(message);
    }
}
