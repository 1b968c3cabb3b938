package io.flinklance.internal.table.commit;

import com.google.protobuf.ByteString;
import io.flinklance.CommitConflictException;
import io.flinklance.CorruptDataException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.proto.TableProto;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.SystemIndices;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/** Keeps stock Lance's indices truthful: an index must not claim a fragment whose values it lacks. */
public final class IndexUpkeep {

    private final String table;
    private final List<TableProto.Index> indices;
    private final Map<Integer, RoaringBitmap> edited = new HashMap<>();

    IndexUpkeep(String table, List<TableProto.Index> indices) {
        this.table = table;
        this.indices = indices;
    }

    /** @param replacedIds every field of the replaced columns, whether or not a file lists it */
    void valuesReplaced(long fragmentId, Set<Integer> replacedIds) {
        for (int i = 0; i < indices.size(); i++) {
            if (fieldIds(indices.get(i)).anyMatch(replacedIds::contains)) {
                coverage(i).remove((int) fragmentId);
            }
        }
    }

    /**
     * With stable row ids an index that holds them still finds moved rows, so their new fragments stay covered.
     *
     * <p>Lance checks an index's hits against the live rows only while the index lists a fragment that has deletions or is
     * gone. So if rows were dropped, the old fragments stay listed.
     */
    void rowsMovedWithIds(List<Fragment> old, List<Long> to) {
        List<Long> from = old.stream().map(Fragment::id).toList();
        boolean rowsDropped = old.stream().anyMatch(fragment -> fragment.deletedRows() > 0);
        for (int i = 0; i < indices.size(); i++) {
            IndexKind kind = IndexKind.of(indices.get(i), table);
            if (indices.get(i).getFieldIdsCount() == 0 || kind == IndexKind.ADDRESSING) {
                continue;
            }
            RoaringBitmap covered = coverage(i);
            long count =
                    from.stream().filter(id -> covered.contains(id.intValue())).count();
            if (count > 0 && kind == IndexKind.UNKNOWN) {
                throw new UnsupportedFeatureException(
                        "Index '" + indices.get(i).getName() + "' of " + table
                                + " has a type or version that this library does not know, so the rows that it covers cannot be moved.");
            } else if (count == from.size()) {
                if (!rowsDropped) {
                    from.forEach(id -> covered.remove(id.intValue()));
                }
                to.forEach(id -> covered.add(id.intValue()));
            } else if (count > 0) {
                throw new CommitConflictException("Index '" + indices.get(i).getName() + "' of " + table
                        + " covers only some of the fragments " + from + ", so they cannot be merged. Plan again.");
            }
        }
    }

    /** Leaves out the indices of dropped fields. */
    List<TableProto.Index> finish(LanceSchema schema) {
        List<TableProto.Index> kept = new ArrayList<>();
        for (int i = 0; i < indices.size(); i++) {
            TableProto.Index index = indices.get(i);
            if (fieldIds(index).allMatch(id -> schema.fieldById(id).isPresent())) {
                RoaringBitmap covered = edited.get(i);
                kept.add(
                        covered == null
                                ? index
                                : index.toBuilder()
                                        .setFragmentBitmap(ByteString.copyFrom(Deletions.encode(covered)))
                                        .build());
            }
        }
        return kept;
    }

    private static IntStream fieldIds(TableProto.Index index) {
        return Stream.concat(index.getFieldIdsList().stream(), index.getCoveringFieldIdsList().stream())
                .mapToInt(id -> id);
    }

    private RoaringBitmap coverage(int position) {
        return edited.computeIfAbsent(position, at -> {
            TableProto.Index index = indices.get(at);
            if (index.getFragmentBitmap().isEmpty()
                    || indices.stream().anyMatch(other -> other.getName().equals(SystemIndices.FRAGMENT_REUSE))) {
                throw new UnsupportedFeatureException("Index '" + index.getName() + "' of " + table
                        + " does not say directly which fragments it covers, so this change would make it return"
                        + " wrong rows. Rebuild or drop it with Lance, and clean up any fragment reuse index.");
            }
            return listedFragments(index, table);
        });
    }

    /** The ids of the fragments that an index lists as covered. Early indices list none. */
    public static RoaringBitmap listedFragments(TableProto.Index index, String table) {
        RoaringBitmap covered = new RoaringBitmap();
        try {
            if (!index.getFragmentBitmap().isEmpty()) {
                covered.deserialize(index.getFragmentBitmap().asReadOnlyByteBuffer());
            }
            return covered;
        } catch (IOException | RuntimeException e) {
            throw new CorruptDataException(
                    "The fragment list of index '" + index.getName() + "' of " + table + " is damaged.", e);
        }
    }
}
