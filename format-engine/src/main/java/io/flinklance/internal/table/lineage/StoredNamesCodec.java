package io.flinklance.internal.table.lineage;

import io.flinklance.CorruptDataException;
import io.flinklance.SchemaMismatchException;
import io.flinklance.UnsupportedFeatureException;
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
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The stored form of {@link FollowedNames} in a checkpoint. */
public final class StoredNamesCodec {
    private static final int FORMAT = 1;

    private final NamesProto.FollowedNames message;

    private StoredNamesCodec(NamesProto.FollowedNames message) {
        this.message = message;
    }

    /** Only the first copy has the schema, so that the others stay small. For them the table's history stands in. */
    public static List<byte[]> encode(FollowedNames names, WriterInput input, int copies) {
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
            message.setSeen(TableMarkCodec.encode(seen));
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
        byte[] first = message.build().toByteArray();
        byte[] other = message.clearFields().clearDataFiles().build().toByteArray();
        return IntStream.range(0, copies)
                .mapToObj(copy -> copy == 0 ? first : other)
                .toList();
    }

    private boolean isShort() {
        return message.hasSeen() && message.getFieldsCount() == 0;
    }

    /**
     * Returns the names in the newest version, for the input of the restored job. Any entry would do, since all follow
     * the same history, but one with the schema does not need that history.
     *
     * @throws io.flinklance.internal.connector.model.TableReplacedException if that is a version of another table
     */
    public static FollowedNames restore(
            Collection<byte[]> entries, TableContext table, @Nullable Manifest newest, WriterInput input) {
        StoredNamesCodec best = entries.stream()
                .map(StoredNamesCodec::decode)
                .min(Comparator.comparing(StoredNamesCodec::isShort))
                .orElseThrow();
        FollowedNames names = best.asStored(table, newest).in(table, newest, input, true);
        return input.digest() == best.message.getDeclarationDigest() ? names : names.redeclared(input);
    }

    private FollowedNames asStored(TableContext table, @Nullable Manifest newest) {
        if (!message.hasSeen()) {
            return FollowedNames.NO_TABLE;
        }
        TableMark seen = TableMarkCodec.decode(message.getSeen());
        seen.requireSameTable(table, newest);
        LanceSchema schema = isShort()
                ? schemaOf(seen, table, Objects.requireNonNull(newest))
                : SchemaCodec.decode(message.getFieldsList(), Map.of());
        return new FollowedNames(seen, schema, List.copyOf(message.getDataFilesList()), former());
    }

    private LanceSchema schemaOf(TableMark seen, TableContext table, Manifest newest) {
        Manifest manifest = table.history().tryLoad(seen.version()).orElse(null);
        if (manifest == null && digest(newest.schema(), message.getMaxFieldId()) != message.getFieldsDigest()) {
            throw new SchemaMismatchException("Columns of " + table.uri() + " were renamed or dropped since version "
                    + seen.version() + ", which has expired, and a writer that was added since cannot follow them."
                    + " Restore the job at its earlier parallelism first.");
        }
        return (manifest == null ? newest : manifest).schema();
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
        return schema.allFields().stream()
                .filter(field -> field.id() <= maxFieldId)
                .mapToInt(field -> (field.id() + ":" + field.name()).hashCode())
                .reduce(0, (digest, hash) -> 31 * digest + hash);
    }

    static StoredNamesCodec decode(byte[] bytes) {
        NamesProto.FollowedNames message;
        try {
            message = NamesProto.FollowedNames.parseFrom(bytes);
        } catch (IOException e) {
            throw new CorruptDataException(
                    "The Lance sink's stored columns are damaged. Restore another checkpoint.", e);
        }
        if (message.getFormat() != FORMAT) {
            throw new UnsupportedFeatureException("The Lance sink's columns are stored in format " + message.getFormat()
                    + ", and this release reads only " + FORMAT + ". Use the release that wrote them, or a newer one.");
        }
        return new StoredNamesCodec(message);
    }
}
