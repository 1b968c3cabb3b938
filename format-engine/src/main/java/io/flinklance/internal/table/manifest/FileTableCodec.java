package io.flinklance.internal.table.manifest;

import com.google.protobuf.ByteString;
import io.flinklance.internal.proto.GroupProto;
import io.flinklance.internal.schema.OpaqueBytes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Codes a {@link FileTable}. An instance encodes one, from fragments that come in rising order of id. */
public final class FileTableCodec {
    /** This bounds what the runs of all layouts may expand to. */
    private static final long MAX_LISTED_FIELDS = 16 << 20;

    private final GroupProto.ColumnManifest.Builder message = GroupProto.ColumnManifest.newBuilder();
    private final Map<FileLayout, Integer> layoutNumbers = new HashMap<>();

    /** Indexes the first {@code length} bytes and keeps the array. */
    public static FileTable decode(byte[] bytes, int length) throws IOException {
        List<GroupSegment> segments = new ArrayList<>();
        List<FileLayout> layouts = new ArrayList<>();
        long listedFields = 0;
        LongStream.Builder ids = LongStream.builder();
        IntStream.Builder entryStarts = IntStream.builder();
        IntStream.Builder entryLengths = IntStream.builder();
        long previous = -1;
        WireCodec in = new WireCodec(bytes, 0, length);
        while (in.next()) {
            switch (in.field()) {
                case 1 -> segments.add(decode(GroupProto.SegmentRef.parseFrom(in.bytes())));
                case 2 -> {
                    FileLayout layout =
                            expand(GroupProto.ColumnLayout.parseFrom(in.bytes()), MAX_LISTED_FIELDS - listedFields);
                    listedFields += layout.size();
                    layouts.add(layout);
                }
                case 3 -> {
                    int outer = in.enter();
                    int start = in.position();
                    long id = fragmentId(in);
                    in.leave(outer);
                    if (id <= previous) {
                        throw new IOException("fragment " + id + " is listed out of order");
                    }
                    previous = id;
                    ids.add(id);
                    entryStarts.add(start);
                    entryLengths.add(in.position() - start);
                }
                default -> in.skip();
            }
        }
        return new FileTable(
                bytes,
                List.copyOf(segments),
                layouts,
                ids.build().toArray(),
                entryStarts.build().toArray(),
                entryLengths.build().toArray());
    }

    private static GroupSegment decode(GroupProto.SegmentRef ref) {
        return new GroupSegment(ref.getPath(), ref.getSize(), ref.getMinFragmentId(), ref.getMaxFragmentId());
    }

    private static long fragmentId(WireCodec in) throws IOException {
        long id = 0;
        while (in.next()) {
            if (in.field() == 1) {
                id = in.number();
            } else {
                in.skip();
            }
        }
        return id;
    }

    private static FileLayout expand(GroupProto.ColumnLayout layout, long room) throws IOException {
        if (layout.getRunsCount() % 3 != 0) {
            throw new IOException("a column layout is cut short");
        }
        IntStream.Builder ids = IntStream.builder();
        IntStream.Builder columns = IntStream.builder();
        for (int run = 0; run < layout.getRunsCount(); run += 3) {
            long length = Integer.toUnsignedLong(layout.getRuns(run + 2));
            room -= length;
            if (room < 0) {
                throw new IOException("its layouts list over " + MAX_LISTED_FIELDS + " fields");
            }
            for (int i = 0; i < length; i++) {
                ids.add(layout.getRuns(run) + i);
                columns.add(layout.getRuns(run + 1) + i);
            }
        }
        return new FileLayout(ids.build().toArray(), columns.build().toArray(), layout.getMajor(), layout.getMinor());
    }

    static List<DataFile> decodeFiles(byte[] bytes, int start, int length, List<FileLayout> layouts)
            throws IOException {
        GroupProto.ColumnFragmentData entry =
                GroupProto.ColumnFragmentData.parser().parseFrom(bytes, start, length);
        List<DataFile> files = new ArrayList<>(entry.getFilesCount());
        for (GroupProto.ColumnFile file : entry.getFilesList()) {
            files.add(decode(file, layouts));
        }
        for (GroupProto.OverlayFile overlay : entry.getOverlaysList()) {
            if (overlay.getLevel() < 1 || overlay.getLevel() > Overlay.MAX_LEVEL) {
                throw new IOException(
                        "overlay " + overlay.getFile().getPath() + " has the level " + overlay.getLevel());
            }
            OpaqueBytes coverage = OpaqueBytes.wrap(overlay.getCoverage().toByteArray());
            files.add(decode(overlay.getFile(), layouts).asOverlay(new Overlay(overlay.getLevel(), coverage)));
        }
        return files;
    }

    private static DataFile decode(GroupProto.ColumnFile file, List<FileLayout> layouts) throws IOException {
        if (file.getLayout() < 0 || file.getLayout() >= layouts.size()) {
            throw new IOException("file " + file.getPath() + " names a layout that is not there");
        }
        int baseId = file.hasBaseId() ? file.getBaseId() : DataFile.NO_BASE;
        return new DataFile(file.getPath(), layouts.get(file.getLayout()), file.getSize(), baseId);
    }

    public void add(long fragmentId, List<DataFile> files) {
        if (files.isEmpty()) {
            return;
        }
        GroupProto.ColumnFragmentData.Builder entry =
                GroupProto.ColumnFragmentData.newBuilder().setFragmentId(fragmentId);
        for (DataFile file : files) {
            GroupProto.ColumnFile.Builder listed = GroupProto.ColumnFile.newBuilder()
                    .setPath(file.path())
                    .setLayout(layoutNumbers.computeIfAbsent(file.layout(), this::addLayout))
                    .setSize(file.sizeBytes());
            if (file.baseId() != DataFile.NO_BASE) {
                listed.setBaseId(file.baseId());
            }
            Overlay overlay = file.overlay();
            if (overlay == null) {
                entry.addFiles(listed);
            } else {
                entry.addOverlaysBuilder()
                        .setFile(listed)
                        .setLevel(overlay.level())
                        .setCoverage(ByteString.copyFrom(overlay.coverage().asBuffer()));
            }
        }
        message.addFragments(entry);
    }

    /** Returns the id of the last fragment that was added with files, or -1. */
    public long lastFragmentId() {
        int count = message.getFragmentsCount();
        return count == 0 ? -1 : message.getFragments(count - 1).getFragmentId();
    }

    public int sizeWithoutSegments() {
        return message.build().getSerializedSize();
    }

    public byte[] encode(List<GroupSegment> oldestFirst) {
        GroupProto.ColumnManifest.Builder complete = message.build().toBuilder();
        for (GroupSegment segment : oldestFirst) {
            complete.addSegmentsBuilder()
                    .setPath(segment.path())
                    .setSize(segment.sizeBytes())
                    .setMinFragmentId(segment.minFragmentId())
                    .setMaxFragmentId(segment.maxFragmentId());
        }
        return complete.build().toByteArray();
    }

    private int addLayout(FileLayout listed) {
        FileLayout layout = listed.retain(id -> true);
        GroupProto.ColumnLayout.Builder runs =
                GroupProto.ColumnLayout.newBuilder().setMajor(layout.major()).setMinor(layout.minor());
        int start = 0;
        for (int i = 1; i <= layout.size(); i++) {
            if (i == layout.size()
                    || layout.fieldId(i) != layout.fieldId(i - 1) + 1
                    || layout.column(i) != layout.column(i - 1) + 1) {
                runs.addRuns(layout.fieldId(start))
                        .addRuns(layout.column(start))
                        .addRuns(i - start);
                start = i;
            }
        }
        message.addLayouts(runs);
        return message.getLayoutsCount() - 1;
    }
}
