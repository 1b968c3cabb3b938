package io.flinklance.internal.table.manifest;

import com.google.protobuf.ByteString;
import io.flinklance.CorruptDataException;
import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.proto.GroupProto;
import io.flinklance.internal.proto.TableProto;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.schema.OpaqueBytes;
import io.flinklance.internal.schema.SchemaCodec;
import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Codes a manifest's schema, whole or as changes to a base. It remembers the last one, as most versions repeat it. */
public final class SchemaSectionCodec {
    private static final String EXTENSION = ".schema";
    private static final int HEAP_PER_FIELD = 300;

    /** @param section the manifest's fields 1 and 5: the whole schema, or the columns that differ from the base */
    record CodedSchema(ByteString section, @Nullable SchemaBase base, List<Integer> droppedIds, LanceSchema schema) {
        private String baseKey() {
            return base == null ? "" : base.key();
        }
    }

    private record LoadedSchema(LanceSchema schema, OpaqueBytes digest, long heapBytes) implements Cacheable {}

    private final PageSource pages;
    private volatile @Nullable CodedSchema last;

    SchemaSectionCodec(PageSource pages) {
        this.pages = pages;
    }

    /** @param ref has no path if the section is the whole schema */
    CodedSchema decode(ByteString section, GroupProto.SchemaBaseRef ref) throws IOException {
        CodedSchema known = last;
        List<Integer> dropped = ref.getDroppedFieldIdsList();
        if (known == null
                || !known.baseKey().equals(ref.getPath())
                || !known.droppedIds().equals(dropped)
                || !known.section().equals(section)) {
            SchemaBase base = ref.getPath().isEmpty() ? null : base(ref, known);
            LanceSchema listed = parse(section);
            try {
                known = new CodedSchema(section, base, dropped, base == null ? listed : base.with(listed, dropped));
            } catch (CorruptDataException | SchemaMismatchException e) {
                throw new IOException(e.getMessage(), e);
            }
            last = known;
        }
        return known;
    }

    /** A fold stores the schema of the version before, which a reader that follows the table has already. */
    private SchemaBase base(GroupProto.SchemaBaseRef ref, @Nullable CodedSchema known) {
        String key = ref.getPath();
        OpaqueBytes digest = OpaqueBytes.wrap(ref.getSha256().toByteArray());
        if (known != null && known.baseKey().equals(key)) {
            return Objects.requireNonNull(known.base());
        }
        if (known != null && digest(section(known.schema()).toByteArray()).equals(digest)) {
            return new SchemaBase(key, digest, known.schema());
        }
        return load(key, digest);
    }

    /** Reads a base's object, which decoding skips when it has that schema already. */
    public void check(SchemaBase base) {
        load(base.key(), base.digest());
    }

    private SchemaBase load(String key, OpaqueBytes digest) {
        LoadedSchema loaded = pages.read(key, LoadedSchema.class, message -> {
            LanceSchema schema = parse(ByteString.copyFrom(message));
            return new LoadedSchema(
                    schema,
                    digest(message),
                    message.length + (long) HEAP_PER_FIELD * schema.allFields().size());
        });
        if (!loaded.digest().equals(digest)) {
            throw pages.damaged(key, new IOException("it is not the schema that its reference promises"));
        }
        return new SchemaBase(key, digest, loaded.schema());
    }

    private static LanceSchema parse(ByteString bytes) throws IOException {
        TableProto.SchemaSection section = TableProto.SchemaSection.parseFrom(bytes);
        try {
            return SchemaCodec.decode(section.getFieldsList(), section.getMetadataMap());
        } catch (CorruptDataException | SchemaMismatchException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    CodedSchema encode(LanceSchema schema, @Nullable SchemaBase base) {
        CodedSchema known = last;
        if (known == null
                || !known.baseKey().equals(base == null ? "" : base.key())
                || !known.schema().equals(schema)) {
            known = base == null
                    ? new CodedSchema(section(schema), null, List.of(), schema)
                    : new CodedSchema(section(base.changedIn(schema)), base, base.droppedIn(schema), schema);
            last = known;
        }
        return known;
    }

    /** Returns about what the schema adds to a root. */
    public long rootBytes(LanceSchema schema, @Nullable SchemaBase base) {
        CodedSchema coded = encode(schema, base);
        return coded.section().size() + 3L * coded.droppedIds().size();
    }

    /** Returns whether a root can give the schema as changes to the base. It cannot reorder columns or change metadata. */
    public static boolean follows(SchemaBase base, LanceSchema schema) {
        return base.with(base.changedIn(schema), base.droppedIn(schema)).equals(schema);
    }

    /** Stores the schema as a new base, or returns null if it takes no more than that in the root. */
    public static @Nullable SchemaBase store(LanceSchema schema, long maxRootBytes, BiConsumer<String, byte[]> put) {
        byte[] message = section(schema).toByteArray();
        if (message.length <= maxRootBytes) {
            return null;
        }
        String key = PageSource.newKey(EXTENSION);
        put.accept(key, FrameCodec.seal(message));
        return new SchemaBase(key, digest(message), schema);
    }

    private static ByteString section(LanceSchema schema) {
        return TableProto.SchemaSection.newBuilder()
                .addAllFields(SchemaCodec.encode(schema))
                .putAllMetadata(SchemaCodec.encodeMetadata(schema.metadata()))
                .build()
                .toByteString();
    }

    private static OpaqueBytes digest(byte[] message) {
        try {
            return OpaqueBytes.wrap(MessageDigest.getInstance("SHA-256").digest(message));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java runtime has SHA-256", e);
        }
    }
}
