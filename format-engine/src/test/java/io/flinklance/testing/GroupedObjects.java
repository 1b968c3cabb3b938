package io.flinklance.testing;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnknownFieldSet;
import io.flinklance.internal.proto.GroupProto;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.FrameCodec;
import io.flinklance.internal.table.manifest.Manifest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Takes apart the stored objects of revision 2 of the grouped layout. */
public final class GroupedObjects {
    private static final int EXTENSION_FIELD = 1022;
    private static final int FOOTER_BYTES = 16;

    /** What a version may have. */
    public enum Feature {
        PAGES,
        PAGES_OF_PAGES,
        HIDDEN_FRAGMENTS,
        SCHEMA_BASE,
        SCHEMA_CHANGES,
        BLOCKS,
        SEGMENTS,
        SHARED_MANIFESTS,
        OVERLAYS,
        STACKED_OVERLAYS
    }

    private GroupedObjects() {}

    /** The version must have revision 2. */
    public static Set<Feature> featuresOf(TableContext table, long version) {
        Set<Feature> found = EnumSet.noneOf(Feature.class);
        GroupProto.PagedRoot root =
                root(table.store().get(table.log().expected(version).key()));
        for (GroupProto.PageRef page : root.getFragments().getPagesList()) {
            found.add(Feature.PAGES);
            addIf(page.getLevel() > 0, Feature.PAGES_OF_PAGES, found);
        }
        addIf(root.getHiddenIdsCount() > 0, Feature.HIDDEN_FRAGMENTS, found);
        Manifest manifest = table.manifest(version);
        if (root.hasSchemaBase()) {
            found.add(Feature.SCHEMA_BASE);
            addIf(!manifest.groups().schemaBase().schema().equals(manifest.schema()), Feature.SCHEMA_CHANGES, found);
        }
        List<String> paths = root.getGroupsList().stream()
                .map(GroupProto.ColumnManifestRef::getPath)
                .filter(path -> !path.isEmpty())
                .toList();
        addIf(Set.copyOf(paths).size() < paths.size(), Feature.SHARED_MANIFESTS, found);
        for (String path : paths) {
            byte[] object = table.store().get(path);
            if (words(object).getInt(object.length - Long.BYTES) == 2) {
                GroupProto.BlockIndex index = index(object);
                addIf(index.getBlocksCount() > 1, Feature.BLOCKS, found);
                addIf(index.getSegmentsCount() > 0, Feature.SEGMENTS, found);
            }
        }
        var resolver = table.resolver(manifest, manifest.schema());
        manifest.fragments()
                .forEach(fragment -> resolver.filesOf(fragment).forEach(file -> {
                    addIf(file.level() > 0, Feature.OVERLAYS, found);
                    addIf(file.level() > 1, Feature.STACKED_OVERLAYS, found);
                }));
        return found;
    }

    private static void addIf(boolean present, Feature feature, Set<Feature> found) {
        if (present) {
            found.add(feature);
        }
    }

    public static GroupProto.PagedRoot root(byte[] manifestFile) {
        try {
            return GroupProto.PagedRoot.parseFrom(
                    open(extension(fields(manifestFile)).getPagedRoot().toByteArray()));
        } catch (InvalidProtocolBufferException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns the manifest file with another PagedRoot message, under a matching checksum. */
    public static byte[] editRoot(byte[] manifestFile, UnaryOperator<byte[]> edit) {
        try {
            UnknownFieldSet fields = fields(manifestFile);
            GroupProto.RootExtension extension = extension(fields);
            ByteString edited = extension.toBuilder()
                    .setPagedRoot(ByteString.copyFrom(
                            editFrame(extension.getPagedRoot().toByteArray(), edit)))
                    .build()
                    .toByteString();
            byte[] message = fields.toBuilder()
                    .addField(
                            EXTENSION_FIELD,
                            UnknownFieldSet.Field.newBuilder()
                                    .addLengthDelimited(edited)
                                    .build())
                    .build()
                    .toByteArray();
            int start = messageStart(manifestFile);
            return words(new byte[start + Integer.BYTES + message.length + FOOTER_BYTES])
                    .put(manifestFile, 0, start)
                    .putInt(message.length)
                    .put(message)
                    .put(manifestFile, manifestFile.length - FOOTER_BYTES, FOOTER_BYTES)
                    .array();
        } catch (InvalidProtocolBufferException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns the frame with another message, under a matching checksum. */
    public static byte[] editFrame(byte[] frame, UnaryOperator<byte[]> edit) {
        return FrameCodec.seal(edit.apply(open(frame)));
    }

    public static GroupProto.BlockIndex index(byte[] groupManifest) {
        try {
            return GroupProto.BlockIndex.parseFrom(open(groupManifest));
        } catch (InvalidProtocolBufferException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Returns the group manifest with another message in one frame. The index follows a block's new length.
     *
     * @param frame the number of a block, or the count of blocks for the index
     */
    public static byte[] editGroupManifest(byte[] object, int frame, UnaryOperator<byte[]> edit) {
        GroupProto.BlockIndex.Builder index = index(object).toBuilder();
        List<ByteString> frames = new ArrayList<>();
        int offset = 0;
        for (GroupProto.BlockRef.Builder block : index.getBlocksBuilderList()) {
            byte[] stored = Arrays.copyOfRange(object, offset, offset + block.getLength());
            offset += stored.length;
            byte[] edited = frames.size() == frame ? editFrame(stored, edit) : stored;
            block.setLength(edited.length);
            frames.add(ByteString.copyFrom(edited));
        }
        byte[] last = index.build().toByteArray();
        frames.add(ByteString.copyFrom(FrameCodec.seal(frames.size() == frame ? edit.apply(last) : last)));
        return ByteString.copyFrom(frames).toByteArray();
    }

    public static boolean hasOverlays(byte[] page) {
        return filesOf(open(page)).getFragmentsList().stream().anyMatch(entry -> entry.getOverlaysCount() > 0);
    }

    /** Returns the page with other bitmaps for its overlays. */
    public static byte[] editCoverage(byte[] page, UnaryOperator<byte[]> edit) {
        return editFrame(page, message -> {
            GroupProto.ColumnManifest.Builder files = filesOf(message).toBuilder();
            files.getFragmentsBuilderList().stream()
                    .flatMap(entry -> entry.getOverlaysBuilderList().stream())
                    .forEach(overlay -> overlay.setCoverage(
                            ByteString.copyFrom(edit.apply(overlay.getCoverage().toByteArray()))));
            // A later occurrence of a field wins.
            ByteString replacement = GroupProto.FragmentPage.newBuilder()
                    .setFiles(files.build().toByteString())
                    .build()
                    .toByteString();
            return ByteString.copyFrom(message).concat(replacement).toByteArray();
        });
    }

    private static GroupProto.ColumnManifest filesOf(byte[] pageMessage) {
        try {
            return GroupProto.ColumnManifest.parseFrom(
                    GroupProto.FragmentPage.parseFrom(pageMessage).getFiles());
        } catch (InvalidProtocolBufferException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static byte[] open(byte[] frame) {
        try {
            return FrameCodec.open(frame);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static GroupProto.RootExtension extension(UnknownFieldSet manifest) throws InvalidProtocolBufferException {
        return GroupProto.RootExtension.parseFrom(
                manifest.getField(EXTENSION_FIELD).getLengthDelimitedList().get(0));
    }

    private static UnknownFieldSet fields(byte[] manifestFile) throws InvalidProtocolBufferException {
        int start = messageStart(manifestFile);
        return UnknownFieldSet.parseFrom(ByteString.copyFrom(
                manifestFile, start + Integer.BYTES, words(manifestFile).getInt(start)));
    }

    private static int messageStart(byte[] manifestFile) {
        return (int) words(manifestFile).getLong(manifestFile.length - FOOTER_BYTES);
    }

    private static ByteBuffer words(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
